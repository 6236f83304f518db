title: The AWS password policy is removed or made weak
id: 67a261d1-7bb3-5b9b-95d4-91903315c1c5
description: Short passwords become possible for every IAM user.
author: Timeline
tags: [attack.defense-evasion, attack.t1556]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: iam.amazonaws.com
    eventName: [DeleteAccountPasswordPolicy, UpdateAccountPasswordPolicy]
    timeline.outcome: success
  strong:
    requestParameters.minimumPasswordLength|gte: 8
  condition: call and not strong
falsepositives:
  - A move to single sign-on.
level: medium
timeline:
  check: Restore the policy, and see whose passwords were changed since.
