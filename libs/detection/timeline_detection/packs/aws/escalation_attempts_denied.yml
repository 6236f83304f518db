title: Several ways to more rights in IAM are tried and denied
id: 6aca765e-3445-574c-bb90-d30a1a11f928
description: >-
  One identity was refused three different calls that hand out rights or credentials, as tools for escalation are.
author: Timeline
tags: [attack.privilege-escalation, attack.t1098.003, attack.t1548]
correlation:
  type: value_count
  rules: [counted]
  group-by: [timeline.actor]
  timespan: 1h
  condition:
    gte: 3
    field: eventName
falsepositives:
  - Infrastructure code that runs under too weak a role.
level: high
timeline:
  check: Treat the credentials as stolen until their owner says otherwise, and look for an attempt that worked.
---
title: What is counted
name: counted
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: iam.amazonaws.com
    eventName:
      - AttachUserPolicy
      - AttachRolePolicy
      - AttachGroupPolicy
      - PutUserPolicy
      - PutRolePolicy
      - PutGroupPolicy
      - AddUserToGroup
      - CreateUser
      - CreateAccessKey
      - CreateLoginProfile
      - UpdateLoginProfile
      - CreatePolicyVersion
      - SetDefaultPolicyVersion
      - UpdateAssumeRolePolicy
  denied:
    timeline.outcome: denied
  condition: call and denied
