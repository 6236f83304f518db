title: Many members are removed from a GitHub organisation
id: b13c4383-b99c-5be0-ad5c-02ca6621257f
description: One user removed ten or more within minutes.
author: Timeline
tags: [attack.impact, attack.t1531]
correlation:
  type: value_count
  rules: [counted]
  group-by: [timeline.actor]
  timespan: 10m
  condition:
    gte: 10
    field: user
falsepositives:
  - Clearing out unused seats.
level: high
timeline:
  check: Ask the user, and check who the owners are.
---
title: What is counted
name: counted
logsource: {product: github, service: audit}
detection:
  call:
    action: org.remove_member
  bot:
    timeline.actorType: bot
  condition: call and not bot
