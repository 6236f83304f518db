title: Several GitHub repositories are deleted
id: 7078ae81-a2a9-5330-909b-e6c73b11f788
description: One user deleted three or more within minutes, as extortionists do after copying them.
author: Timeline
tags: [attack.impact, attack.t1485]
correlation:
  type: value_count
  rules: [counted]
  group-by: [timeline.actor]
  timespan: 15m
  condition:
    gte: 3
    field: repo
falsepositives:
  - Tidying up.
level: high
timeline:
  check: Ask the user. An owner can restore a repository for 90 days.
---
title: What is counted
name: counted
logsource: {product: github, service: audit}
detection:
  call:
    action: repo.destroy
  condition: call
