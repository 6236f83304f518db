title: A Kubernetes role allows everything, or escalation
id: c45831d6-f47d-5c4c-b46e-8f203ceb0c4b
description: Whoever is bound to the cluster role is, or can become, the cluster's administrator.
author: Timeline
tags: [attack.privilege-escalation, attack.t1098.006]
logsource: {product: kubernetes, service: audit}
detection:
  call:
    verb: [create, update, patch]
    objectRef.resource: clusterroles
    timeline.outcome: success
  dry_run:
    timeline.action|endswith: .dry_run
  powerful:
    requestObject.rules[any]:
      - {verbs: \*, resources: \*, apiGroups: \*}
      - verbs: [escalate, bind, impersonate]
  by_cluster:
    - user.username:
        - system:apiserver
        - system:kube-controller-manager
        - system:addon-manager
        - system:serviceaccount:kube-system:generic-garbage-collector
        - system:serviceaccount:kube-system:persistent-volume-binder
    - user.username|re: ^(system:node:|eks:|system:serviceaccount:kube-system:[a-z-]+-controller$)
  condition: call and powerful and not dry_run and not by_cluster
falsepositives:
  - Installing an operator. Each role is reported once.
level: medium
timeline:
  group-by: []
  first-seen: [objectRef.name]
  learn: 0
  check: See who is bound to the role.
