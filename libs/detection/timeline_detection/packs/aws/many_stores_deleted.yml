title: Many buckets, tables or file systems are deleted
id: ff485d3d-5041-5210-8889-0295a2e0f2a5
description: One identity deleted five or more stores of data within minutes.
author: Timeline
tags: [attack.impact, attack.t1485]
correlation:
  type: event_count
  rules: [counted]
  group-by: [timeline.actor]
  timespan: 10m
  condition:
    gte: 5
falsepositives:
  - Taking down an environment.
level: high
timeline:
  check: Block the identity until its owner confirms, and check the backups.
---
title: What is counted
name: counted
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    - eventSource: s3.amazonaws.com
      eventName: DeleteBucket
    - eventSource: dynamodb.amazonaws.com
      eventName: DeleteTable
    - eventSource: elasticfilesystem.amazonaws.com
      eventName: DeleteFileSystem
    - eventSource: rds.amazonaws.com
      eventName: [DeleteDBSnapshot, DeleteDBClusterSnapshot]
  succeeded:
    timeline.outcome: success
  by_aws:
    userIdentity.invokedBy: '*'
  condition: call and succeeded and not by_aws
