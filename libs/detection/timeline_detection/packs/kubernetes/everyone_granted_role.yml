title: A Kubernetes role is granted to everyone
id: cebf8976-9401-565b-b7fd-e5fd3a5ee014
description: >-
  The binding names anonymous users, all who are signed in, or all service accounts. On GKE, any Google account can sign
  in.
author: Timeline
tags: [attack.persistence, attack.privilege-escalation, attack.t1098.006]
logsource: {product: kubernetes, service: audit}
detection:
  call:
    verb: [create, update, patch]
    objectRef.resource: [clusterrolebindings, rolebindings]
    timeline.outcome: success
  dry_run:
    timeline.action|endswith: .dry_run
  everyone:
    requestObject.subjects.name:
      - system:anonymous
      - system:unauthenticated
      - system:authenticated
      - system:serviceaccounts
  public:
    - user.username: system:apiserver
    - objectRef.namespace: kube-public
    - requestObject.roleRef.name:
        - system:discovery
        - system:basic-user
        - system:public-info-viewer
        - system:service-account-issuer-discovery
  condition: call and everyone and not dry_run and not public
falsepositives:
  - The bindings that a new cluster makes for itself.
level: critical
timeline:
  check: Remove the binding, and look for requests that it allowed.
