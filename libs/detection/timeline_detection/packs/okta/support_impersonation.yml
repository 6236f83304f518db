title: Okta Support is given access, or uses it
id: b4b77578-6acf-5a1f-8748-6a3c85641ad8
description: Someone outside your organisation can act in the Admin Console.
author: Timeline
tags: [attack.privilege-escalation, attack.t1199]
logsource: {product: okta, service: okta}
detection:
  call:
    eventType: [user.session.impersonation.grant, user.session.impersonation.initiate]
    timeline.outcome: success
  condition: call
falsepositives:
  - An open support case.
level: high
timeline:
  check: Match it to a case, and review what the session did.
