title: The Windows passwords of many EC2 instances are requested
id: 3dae3c27-1a2b-5a64-883f-254e1368f5ed
description: One identity asked for the administrator passwords of five or more instances. Refused requests count too.
author: Timeline
tags: [attack.credential-access, attack.t1552, attack.t1555.006]
correlation:
  type: value_count
  rules: [counted]
  group-by: [timeline.actor]
  timespan: 15m
  condition:
    gte: 5
    field: requestParameters.instanceId
falsepositives:
  - An inventory script.
level: high
timeline:
  check: See which requests succeeded, and who holds those instances' key pairs.
---
title: What is counted
name: counted
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: ec2.amazonaws.com
    eventName: GetPasswordData
  condition: call
