title: A bucket's policy admits another account or anyone
id: 40510d6b-d1f0-5cdb-8e0f-500549267d38
description: A statement of the policy allows another account, or everyone without a condition.
author: Timeline
tags: [attack.exfiltration, attack.t1537, attack.t1530]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: s3.amazonaws.com
    eventName: PutBucketPolicy
    timeline.outcome: success
  opened:
    requestParameters.bucketPolicy.Statement[any]:
      allows:
        Effect: Allow
      outsider:
        Principal.AWS[any]:
          .|re: \d{12}
          .|inaccount|neq: recipientAccountId
      anyone:
        - Principal: \*
        - Principal.AWS: \*
      limited:
        Condition: '*'
      condition: allows and (outsider or anyone and not limited)
  condition: call and opened
falsepositives:
  - A public website, log delivery, or another account of your organisation.
level: high
timeline:
  check: Read the policy, find out whose account it names, and look at the bucket's access logs.
