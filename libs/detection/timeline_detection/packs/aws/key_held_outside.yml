title: A KMS key is made whose material is kept outside AWS
id: ae43b782-5bd0-509b-8fa7-cf34f63cc117
description: Data that is encrypted under it can be locked away by withdrawing the material.
author: Timeline
tags: [attack.impact, attack.t1486]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: kms.amazonaws.com
    eventName: CreateKey
    timeline.outcome: success
  external:
    requestParameters.origin: [EXTERNAL, EXTERNAL_KEY_STORE]
  condition: call and external
falsepositives:
  - A policy of bringing your own keys.
level: high
timeline:
  check: Ask who holds the material, and look for buckets and volumes that start to use the key.
