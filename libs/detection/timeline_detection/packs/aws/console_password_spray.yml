title: Failed AWS console sign-ins for many users from one address
id: 6308f569-7648-5709-b030-58c74a711b9d
description: One address tried several users, perhaps slowly enough to stay under the limit on failed logins.
author: Timeline
tags: [attack.credential-access, attack.t1110.003]
correlation:
  type: value_count
  rules: [counted]
  group-by: [timeline.ip]
  timespan: 6h
  condition:
    gte: 5
    field: userIdentity.userName
falsepositives:
  - An office's shared address on the day that passwords expire.
level: medium
timeline:
  check: Look for a successful sign-in from the address.
---
title: What is counted
name: counted
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: signin.amazonaws.com
    eventName: ConsoleLogin
  failed:
    timeline.outcome: failure
  condition: call and failed
