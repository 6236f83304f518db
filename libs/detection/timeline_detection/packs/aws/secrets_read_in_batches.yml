title: Secrets are fetched by filter rather than by name
id: ca5bdebe-9caf-59a3-ab62-2506d0d34b62
description: A batch request with a filter returns secrets whose names the caller need not know.
author: Timeline
tags: [attack.credential-access, attack.t1555.006]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: secretsmanager.amazonaws.com
    eventName: BatchGetSecretValue
  filtered:
    requestParameters.filters: '*'
  condition: call and filtered
falsepositives:
  - An application that loads its secrets by tag. Each identity is reported once.
level: medium
timeline:
  group-by: [timeline.actorName]
  first-seen: [eventName]
  learn: 0
  check: Read the filter, and rotate what it matches unless the identity's owner expects this.
