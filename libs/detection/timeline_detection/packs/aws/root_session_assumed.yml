title: A root session is opened in a member account
id: 4ac136ca-a4fc-5eb1-9451-770897bcd8c3
description: The organisation's management can act as a member's root user, for example to give it a password.
author: Timeline
tags: [attack.privilege-escalation, attack.t1548.005]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: sts.amazonaws.com
    eventName: AssumeRoot
    timeline.outcome: success
  condition: call
falsepositives:
  - Unlocking a bucket or queue whose policy shuts everyone out.
level: high
timeline:
  check: Check the task policy, and what the root session did in the target account.
