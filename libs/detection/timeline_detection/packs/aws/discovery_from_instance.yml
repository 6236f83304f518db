title: An EC2 instance explores the account
id: 87244e25-131d-5d84-8eac-ab835179e233
description: >-
  An instance's role asked several of the questions with which an intruder gets their bearings. Refused calls count too.
author: Timeline
tags: [attack.discovery, attack.t1580, attack.t1087.004, attack.t1518.001]
correlation:
  type: value_count
  rules: [counted]
  group-by: [timeline.actor]
  timespan: 15m
  condition:
    gte: 4
    field: eventName
falsepositives:
  - A posture scanner or infrastructure code that runs on an instance.
level: high
timeline:
  check: Examine the instance, and revoke its role's sessions.
---
title: What is counted
name: counted
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    - eventSource: iam.amazonaws.com
      eventName:
        - ListUsers
        - ListRoles
        - ListGroups
        - GetAccountSummary
        - GetAccountAuthorizationDetails
        - ListAccountAliases
    - eventSource: s3.amazonaws.com
      eventName: ListBuckets
    - eventSource: cloudtrail.amazonaws.com
      eventName: DescribeTrails
    - eventSource: guardduty.amazonaws.com
      eventName: ListDetectors
    - eventSource: organizations.amazonaws.com
      eventName: [DescribeOrganization, ListAccounts]
    - eventSource: secretsmanager.amazonaws.com
      eventName: ListSecrets
    - eventSource: lambda.amazonaws.com
      eventName: ListFunctions20150331
  instance:
    userIdentity.arn|re: :assumed-role/.+/i-[0-9a-f]{8,17}$
  condition: call and instance
