title: A guardrail of the AWS organisation is removed
id: b192b469-192c-5feb-a5d8-de4947eb9b79
description: A policy, control or central service stops applying to accounts.
author: Timeline
tags: [attack.defense-evasion, attack.t1562.001, attack.t1666]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    - eventSource: organizations.amazonaws.com
      eventName: [DetachPolicy, DisablePolicyType, DisableAWSServiceAccess, DeregisterDelegatedAdministrator]
    - eventSource: controltower.amazonaws.com
      eventName: [DisableControl, DeleteLandingZone]
  succeeded:
    timeline.outcome: success
  condition: call and succeeded
falsepositives:
  - Planned work on the organisation.
level: medium
timeline:
  check: Find what the guardrail forbade, and look for such calls afterwards.
