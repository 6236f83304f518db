title: Many buckets, databases or backups are deleted in Google Cloud
id: 87627437-4df4-5e7c-8ab6-6bafe87c7958
description: One identity deleted five or more within minutes.
author: Timeline
tags: [attack.impact, attack.t1485, attack.t1490]
correlation:
  type: value_count
  rules: [counted]
  group-by: [timeline.actor]
  timespan: 10m
  condition:
    gte: 5
    field: protoPayload.resourceName
falsepositives:
  - Taking down an environment, or a job that removes old backups.
level: high
timeline:
  check: Block the identity until its owner confirms, and check what can be restored.
---
title: What is counted
name: counted
logsource: {product: gcp, service: gcp.audit}
detection:
  call:
    - timeline.module: gcp.storage
      timeline.action: buckets.delete
    - timeline.module: gcp.cloudsql
      timeline.action: [instances.delete, backup_runs.delete]
    - timeline.module: gcp.bigquery
      timeline.action: delete_dataset
    - timeline.module: gcp.spanner
      timeline.action: drop_database
  succeeded:
    timeline.outcome: success
  condition: call and succeeded
