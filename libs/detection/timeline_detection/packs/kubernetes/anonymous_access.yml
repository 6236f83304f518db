title: The Kubernetes API serves an anonymous request
id: 29a03a56-f7fe-5e42-a1cf-92489f4adeb3
description: >-
  Someone with no credentials read or changed a resource. Health checks and the public cluster-info are left out.
author: Timeline
tags: [attack.initial-access, attack.t1190, attack.t1078.001]
logsource: {product: kubernetes, service: audit}
detection:
  anonymous:
    user.username: system:anonymous
    objectRef.resource: '*'
    timeline.outcome: success
  public:
    objectRef.namespace: kube-public
  condition: anonymous and not public
falsepositives:
  - A cluster that is meant to be read by anyone.
level: high
timeline:
  check: Find the binding that names system:anonymous or system:unauthenticated, and remove it.
