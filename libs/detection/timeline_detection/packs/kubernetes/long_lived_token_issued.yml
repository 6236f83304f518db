title: A long-lived token is issued for a service account
id: e8a9e7d8-a1b0-5a7b-ae47-cb4401ec507b
description: The token lasts for more than a day, and works from anywhere.
author: Timeline
tags: [attack.persistence, attack.credential-access, attack.t1528, attack.t1098.001]
logsource: {product: kubernetes, service: audit}
detection:
  call:
    verb: create
    objectRef.resource: serviceaccounts
    timeline.outcome: success
  dry_run:
    timeline.action|endswith: .dry_run
  lasting:
    objectRef.subresource: token
    requestObject.spec.expirationSeconds|gt: 86400
  by_cluster:
    - user.username:
        - system:apiserver
        - system:kube-controller-manager
        - system:addon-manager
        - system:serviceaccount:kube-system:generic-garbage-collector
        - system:serviceaccount:kube-system:persistent-volume-binder
    - user.username|re: ^(system:node:|eks:|system:serviceaccount:kube-system:[a-z-]+-controller$)
  condition: call and lasting and not dry_run and not by_cluster
falsepositives:
  - Connecting an outside system.
level: medium
timeline:
  check: Ask who holds the token. Deleting the service account ends it.
