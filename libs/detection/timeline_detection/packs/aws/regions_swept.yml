title: An access key looks through many AWS regions
id: 9589c224-de29-57be-8539-96dba802df54
description: An IAM user asked for instances, quotas or secrets in ten or more regions within minutes.
author: Timeline
tags: [attack.discovery, attack.t1580, attack.t1526]
correlation:
  type: value_count
  rules: [counted]
  group-by: [timeline.actor]
  timespan: 15m
  condition:
    gte: 10
    field: awsRegion
falsepositives:
  - An inventory or cost tool that uses an access key.
level: medium
timeline:
  check: Ask the key's owner, and look for new instances in those regions.
---
title: What is counted
name: counted
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    - eventSource: ec2.amazonaws.com
      eventName: [DescribeInstances, DescribeAccountAttributes]
    - eventSource: servicequotas.amazonaws.com
      eventName: [GetServiceQuota, ListServiceQuotas]
    - eventSource: secretsmanager.amazonaws.com
      eventName: ListSecrets
    - eventSource: lightsail.amazonaws.com
      eventName: GetInstances
    - eventSource: bedrock.amazonaws.com
      eventName: ListFoundationModels
  key:
    userIdentity.type: [IAMUser, Root]
    userIdentity.accessKeyId|startswith: AKIA
  condition: call and key
