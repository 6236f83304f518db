title: An attempt to close an AWS account
id: 99d430ce-72e6-5905-aef7-35f6fc90035e
description: A closed account stops all its workloads, and its data is deleted after 90 days.
author: Timeline
tags: [attack.impact, attack.t1531, attack.t1485]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: organizations.amazonaws.com
    eventName: CloseAccount
  condition: call
falsepositives:
  - Retiring an account.
level: high
timeline:
  check: Ask the organisation's administrators. AWS Support can reopen the account meanwhile.
