title: Password recovery for the AWS root user
id: 68da5134-9834-531d-9564-b0d6a61465f2
description: Whoever can read the account's mailbox can take the account over by resetting the root password.
author: Timeline
tags: [attack.initial-access, attack.t1078.004]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: signin.amazonaws.com
    eventName: [PasswordRecoveryRequested, PasswordRecoveryCompleted]
  condition: call
falsepositives:
  - The owner has lost the password.
level: high
timeline:
  check: Ask the owner, and check the mailbox for forwarding rules and strange sign-ins.
