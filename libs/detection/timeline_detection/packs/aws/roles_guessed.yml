title: One identity is refused many times when it assumes roles
id: 4b3559b4-56e7-5ed4-b711-b762cce681af
description: Trying role after role finds those whose trust policies are too wide.
author: Timeline
tags: [attack.lateral-movement, attack.discovery, attack.t1550.001, attack.t1087.004]
correlation:
  type: value_count
  rules: [counted]
  group-by: [timeline.actor]
  timespan: 1h
  condition:
    gte: 5
    field: errorMessage
falsepositives:
  - A tool that visits accounts in which its role is missing.
level: medium
timeline:
  check: Look for an AssumeRole of the same identity that succeeded.
---
title: What is counted
name: counted
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: sts.amazonaws.com
    eventName: AssumeRole
  denied:
    timeline.outcome: denied
  condition: call and denied
