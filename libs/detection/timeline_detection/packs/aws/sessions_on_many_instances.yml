title: Sessions or commands on many EC2 instances
id: ff03024f-1159-50a2-a0b7-2fba0192edc1
description: One identity reached five or more instances, one by one, within minutes.
author: Timeline
tags: [attack.lateral-movement, attack.execution, attack.t1021.008, attack.t1651]
correlation:
  type: value_count
  rules: [counted]
  group-by: [timeline.actor]
  timespan: 10m
  condition:
    gte: 5
    field: timeline.resource
falsepositives:
  - An engineer's script that loops over a fleet.
level: high
timeline:
  check: Check which instances were reached, and what ran on them.
---
title: What is counted
name: counted
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    - eventSource: ssm.amazonaws.com
      eventName: [StartSession, SendCommand]
    - eventSource: ec2-instance-connect.amazonaws.com
      eventName: SendSSHPublicKey
  succeeded:
    timeline.outcome: success
  by_aws:
    userIdentity.invokedBy: '*'
  condition: call and succeeded and not by_aws
