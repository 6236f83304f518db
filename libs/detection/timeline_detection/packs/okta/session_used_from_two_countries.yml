title: One Okta session is used from two countries
id: d4da7b44-3f4d-504e-9e36-f353440b234d
description: A session cookie that was stolen works with no password and no second factor.
author: Timeline
tags: [attack.credential-access, attack.lateral-movement, attack.t1539, attack.t1550.004]
correlation:
  type: value_count
  rules: [counted]
  group-by: [timeline.actor, authenticationContext.externalSessionId]
  timespan: 1h
  condition:
    gte: 2
    field: client.geographicalContext.country
falsepositives:
  - A user who switches a VPN on or off.
level: high
timeline:
  check: End the user's sessions, and examine their device.
---
title: What is counted
name: counted
logsource: {product: okta, service: okta}
detection:
  call:
    eventType: [user.authentication.sso, user.session.access_admin_app]
    timeline.outcome: success
  no_session:
    authenticationContext.externalSessionId: unknown
  condition: call and not no_session
