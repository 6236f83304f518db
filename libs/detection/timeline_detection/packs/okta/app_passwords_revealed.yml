title: Several stored passwords are revealed in Okta
id: 1f38302a-6390-5b2d-832d-ed4aa13b8850
description: One user had Okta show the passwords of three or more applications.
author: Timeline
tags: [attack.credential-access, attack.t1555]
correlation:
  type: event_count
  rules: [counted]
  group-by: [timeline.actor]
  timespan: 1h
  condition:
    gte: 3
falsepositives:
  - Someone who moves to a password manager.
level: medium
timeline:
  check: Ask the user. If they did not do it, change those passwords.
---
title: What is counted
name: counted
logsource: {product: okta, service: okta}
detection:
  call:
    eventType: application.user_membership.show_password
    timeline.outcome: success
  condition: call
