title: One identity is refused by many Google Cloud services
id: 4b86c84e-58b9-5df8-b56b-2a74498ef803
description: Tools find out what a stolen key may do by calling every service in turn.
author: Timeline
tags: [attack.discovery, attack.t1526, attack.t1580]
correlation:
  type: value_count
  rules: [counted]
  group-by: [timeline.actor]
  timespan: 1h
  condition:
    gte: 6
    field: protoPayload.serviceName
falsepositives:
  - Someone with few rights who browses the console.
level: medium
timeline:
  check: See which calls succeeded, and where the credentials are used from.
---
title: What is counted
name: counted
logsource: {product: gcp, service: gcp.audit}
detection:
  denied:
    timeline.outcome: denied
  condition: denied
