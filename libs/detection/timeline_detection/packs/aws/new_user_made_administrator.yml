title: A new IAM user is made an administrator
id: 1cae63c0-6fa1-58f7-8cdf-060d85f2e988
description: >-
  One identity created a user and handed out full rights within minutes, which is the commonest backdoor in AWS.
author: Timeline
tags: [attack.persistence, attack.privilege-escalation, attack.t1136.003, attack.t1098.003]
correlation:
  type: temporal
  rules: [created, empowered]
  group-by: [timeline.actor, requestParameters.userName]
  timespan: 1h
falsepositives:
  - The creation of an emergency user.
level: high
timeline:
  check: Ask who the user is for. If nobody knows, deactivate its keys and password, and those of its creator.
---
title: Created
name: created
logsource: {product: aws, service: cloudtrail}
detection:
  event:
    eventSource: iam.amazonaws.com
    eventName: CreateUser
    timeline.outcome: success
  condition: event
---
title: Empowered
name: empowered
logsource: {product: aws, service: cloudtrail}
detection:
  event:
    eventSource: iam.amazonaws.com
    eventName: AttachUserPolicy
    requestParameters.policyArn|endswith: [/AdministratorAccess, /IAMFullAccess]
    timeline.outcome: success
  condition: event
