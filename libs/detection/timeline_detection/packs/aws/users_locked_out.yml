title: Many IAM users lose their passwords or keys
id: 261e012f-8178-5818-a583-ef9fa7fd8f60
description: One identity took credentials from five or more users, as an intruder does to keep responders out.
author: Timeline
tags: [attack.impact, attack.t1531]
correlation:
  type: value_count
  rules: [counted]
  group-by: [timeline.actor]
  timespan: 15m
  condition:
    gte: 5
    field: requestParameters.userName
falsepositives:
  - Clearing out old users, or your own response to an incident.
level: high
timeline:
  check: Ask the caller. If they did not do it, sign in as the root user and block them.
---
title: What is counted
name: counted
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: iam.amazonaws.com
    eventName: [DeleteLoginProfile, DeleteAccessKey, DeleteUser]
    timeline.outcome: success
  condition: call
