title: An Okta user's password and factors are both reset
id: 9fa37d67-0856-5672-b091-729cc6c10fd8
description: Together they hand over the whole account.
author: Timeline
tags: [attack.persistence, attack.t1098.005, attack.t1556.006]
correlation:
  type: temporal
  rules: [password, factors]
  group-by: [timeline.resource]
  timespan: 2h
falsepositives:
  - Someone who has lost both their laptop and their phone.
level: high
timeline:
  check: Ask the help desk how the caller was identified, and call the user on a known number.
---
title: Password
name: password
logsource: {product: okta, service: okta}
detection:
  event:
    eventType: user.account.reset_password
    timeline.outcome: success
  condition: event
---
title: Factors
name: factors
logsource: {product: okta, service: okta}
detection:
  event:
    eventType: [user.mfa.factor.reset_all, user.mfa.factor.deactivate]
    timeline.outcome: success
  condition: event
