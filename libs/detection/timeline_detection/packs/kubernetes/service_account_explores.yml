title: A service account asks what it may do
id: 4154abe9-045a-557f-814d-4577702ff34a
description: Programs know their rights. Listing them is the first step of someone who has stolen a token.
author: Timeline
tags: [attack.discovery, attack.t1613, attack.t1069]
logsource: {product: kubernetes, service: audit}
detection:
  call:
    verb: create
    objectRef.resource: selfsubjectrulesreviews
    timeline.outcome: success
  dry_run:
    timeline.action|endswith: .dry_run
  workload:
    user.username|startswith: 'system:serviceaccount:'
  condition: call and workload and not dry_run
falsepositives:
  - A dashboard. Each service account is reported once.
level: medium
timeline:
  first-seen: [objectRef.resource]
  learn: 0
  check: Examine the pod that holds the token, and the address that the request came from.
