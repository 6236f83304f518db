title: The AWS root user is in use
id: 6d9d357f-903a-5ed1-b702-b978e1bb2ec3
description: >-
  The root user signed in or changed something. No policy in the account restricts it, and daily work never needs it.
author: Timeline
tags: [attack.initial-access, attack.t1078.004]
logsource: {product: aws, service: cloudtrail}
detection:
  root:
    userIdentity.type: Root
    timeline.outcome: success
  harmless:
    - readOnly: true
    - eventType: AwsServiceEvent
    - userIdentity.invokedBy: '*'
  condition: root and not harmless
falsepositives:
  - One of the few tasks that only the root user can do, such as closing the account.
level: medium
timeline:
  window: 12h
  check: >-
    Ask whoever holds the root password. If it was not them, change it, and review the root user's keys and MFA devices.
