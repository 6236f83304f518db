title: One identity is refused many kinds of Kubernetes resource
id: d796d745-2f28-5169-89f6-912dc600d7d5
description: Trying every kind shows what a stolen credential is good for.
author: Timeline
tags: [attack.discovery, attack.t1613]
correlation:
  type: value_count
  rules: [counted]
  group-by: [timeline.actor]
  timespan: 6h
  condition:
    gte: 6
    field: objectRef.resource
falsepositives:
  - A new operator with too weak a role, or kubectl get all by someone with few rights.
level: medium
timeline:
  check: See which requests succeeded, and where they came from.
---
title: What is counted
name: counted
logsource: {product: kubernetes, service: audit}
detection:
  refused:
    responseStatus.code: 403
    verb: [get, list]
  by_cluster:
    - user.username:
        - system:apiserver
        - system:kube-controller-manager
        - system:addon-manager
        - system:serviceaccount:kube-system:generic-garbage-collector
        - system:serviceaccount:kube-system:persistent-volume-binder
    - user.username|re: ^(system:node:|eks:|system:serviceaccount:kube-system:[a-z-]+-controller$)
  condition: refused and not by_cluster
