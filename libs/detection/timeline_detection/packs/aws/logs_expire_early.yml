title: A bucket is set to expire everything within days
id: 13e411cc-4431-5755-9d62-3b4956f4087f
description: >-
  A lifecycle rule for the whole bucket deletes its objects after three days or fewer. That destroys logs or data with
  no call that deletes.
author: Timeline
tags: [attack.defense-evasion, attack.t1562.008, attack.t1070, attack.t1485.001]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: s3.amazonaws.com
    eventName: [PutBucketLifecycle, PutBucketLifecycleConfiguration]
    timeline.outcome: success
  expiry:
    requestParameters.LifecycleConfiguration.Rule[any]:
      soon:
        Expiration.Days|lte: 3
        Status: Enabled
      part:
        - Filter.Prefix|re: ^[^*]
        - Filter.And.Prefix|re: ^[^*]
        - Prefix|re: ^[^*]
      logs:
        - Filter|contains: AWSLogs
        - Prefix|contains: AWSLogs
      condition: soon and (logs or not part)
  condition: call and expiry
falsepositives:
  - A bucket for scratch files.
level: high
timeline:
  check: See whether the bucket holds a trail or backups, and remove the rule before it runs.
