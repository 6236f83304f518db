title: A command in a pod reads its credentials
id: 7c991668-8ac3-5bc5-9606-6c1d6e6891b1
description: The command names the service account's token, or the cloud's metadata service.
author: Timeline
tags: [attack.credential-access, attack.t1528, attack.t1552.001, attack.t1609]
logsource: {product: kubernetes, service: audit}
detection:
  call:
    verb: [create, get]
    objectRef.resource: pods
    timeline.outcome: success
  theft:
    objectRef.subresource: exec
    requestURI|re|i: secrets(/|%2F)(kubernetes\.io|eks\.amazonaws\.com)(/|%2F)serviceaccount|169\.254\.169\.254|metadata\.google\.internal
  condition: call and theft
falsepositives:
  - Debugging a workload's identity.
level: high
timeline:
  check: Delete the pod, which ends its token, and look for requests that were made with it.
