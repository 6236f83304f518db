title: Many Okta users are suspended or deactivated
id: 11eeafcf-23b7-5084-a18b-4ac253cb32c9
description: One person took away the access of ten or more users within minutes.
author: Timeline
tags: [attack.impact, attack.t1531]
correlation:
  type: value_count
  rules: [counted]
  group-by: [timeline.actor]
  timespan: 10m
  condition:
    gte: 10
    field: timeline.resource
falsepositives:
  - The end of a contract for a whole team.
level: high
timeline:
  check: Ask the administrator. If they did not do it, end their sessions and revoke their tokens.
---
title: What is counted
name: counted
logsource: {product: okta, service: okta}
detection:
  call:
    eventType: [user.lifecycle.suspend, user.lifecycle.deactivate]
    timeline.outcome: success
  person:
    actor.type: User
  condition: call and person
