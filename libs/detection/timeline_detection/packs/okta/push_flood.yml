title: An Okta user gets many push requests
id: 8a526406-3106-5864-87f1-f4c514a35cef
description: Someone who has the password sends requests until the user accepts one.
author: Timeline
tags: [attack.credential-access, attack.t1621]
correlation:
  type: event_count
  rules: [counted]
  group-by: [timeline.actor]
  timespan: 10m
  condition:
    gte: 5
falsepositives:
  - A user whose phone is offline.
level: high
timeline:
  check: Call the user, reset their password, and see whether a request was accepted.
---
title: What is counted
name: counted
logsource: {product: okta, service: okta}
detection:
  call:
    eventType: system.push.send_factor_verify_push
  condition: call
