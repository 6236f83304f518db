title: Kubernetes events are deleted
id: 81136269-9dcd-5339-b1dc-9a3464f524bf
description: Events show which pods were started and which images were pulled.
author: Timeline
tags: [attack.defense-evasion, attack.t1070]
logsource: {product: kubernetes, service: audit}
detection:
  call:
    verb: [delete, deletecollection]
    objectRef.resource: events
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
falsepositives:
  - Tidying up by hand.
level: medium
timeline:
  check: Search this log for what the same identity created before.
