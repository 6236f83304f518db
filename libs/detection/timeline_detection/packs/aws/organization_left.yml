title: An attempt to take an account out of its AWS organisation
id: 7b74876a-3977-5d53-9871-90b5709e1497
description: Outside the organisation, its policies and its trail do not cover the account. Refused attempts count too.
author: Timeline
tags: [attack.defense-evasion, attack.t1666]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: organizations.amazonaws.com
    eventName: [LeaveOrganization, RemoveAccountFromOrganization, DeleteOrganization]
  condition: call
falsepositives:
  - The sale or closing of an account.
level: high
timeline:
  check: Ask the organisation's administrators, and review the caller's other calls.
