title: One identity is refused by many AWS services
id: 09dfd424-da3e-5632-a96e-a82850918b3f
description: Tools find out what a stolen key may do by calling every service in turn.
author: Timeline
tags: [attack.discovery, attack.t1526, attack.t1069.003]
correlation:
  type: value_count
  rules: [counted]
  group-by: [timeline.actor]
  timespan: 1h
  condition:
    gte: 8
    field: eventSource
falsepositives:
  - Someone with few rights who opens the console's home page, or a scanner with too weak a role.
level: medium
timeline:
  check: See which calls succeeded, and where the credentials are used from.
---
title: What is counted
name: counted
logsource: {product: aws, service: cloudtrail}
detection:
  denied:
    timeline.outcome: denied
  console:
    - sessionCredentialFromConsole: true
    - userIdentity.invokedBy: '*'
  condition: denied and not console
