title: Many Kubernetes namespaces or volumes are deleted
id: 68353976-74c6-557b-8ae1-02988970ba33
description: One identity deleted ten or more within minutes, and their data may go with them.
author: Timeline
tags: [attack.impact, attack.t1485]
correlation:
  type: event_count
  rules: [counted]
  group-by: [timeline.actor]
  timespan: 10m
  condition:
    gte: 10
falsepositives:
  - Clearing out preview environments.
level: high
timeline:
  check: Block the identity until its owner confirms, and check the volumes' snapshots.
---
title: What is counted
name: counted
logsource: {product: kubernetes, service: audit}
detection:
  call:
    verb: [delete, deletecollection]
    objectRef.resource: [namespaces, persistentvolumes, persistentvolumeclaims]
    timeline.outcome: success
  dry_run:
    timeline.action|endswith: .dry_run
  by_cluster:
    - user.username:
        - system:apiserver
        - system:kube-controller-manager
        - system:addon-manager
        - system:serviceaccount:kube-system:generic-garbage-collector
        - system:serviceaccount:kube-system:persistent-volume-binder
    - user.username|re: ^(system:node:|eks:|system:serviceaccount:kube-system:[a-z-]+-controller$)
  condition: call and not dry_run and not by_cluster
