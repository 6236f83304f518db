title: A node's kubelet is controlled through the API's proxy
id: 433aae2c-22bb-5c71-ace8-2f142e80690a
description: That runs commands in any pod of the node, past admission control. Reading metrics is left out.
author: Timeline
tags: [attack.execution, attack.privilege-escalation, attack.t1609, attack.t1611]
logsource: {product: kubernetes, service: audit}
detection:
  call:
    verb: [get, create]
    objectRef.resource: nodes
    timeline.outcome: success
  kubelet:
    objectRef.subresource: proxy
    requestURI|re: /proxy/+(run|exec|attach|portForward|runningpods|checkpoint)
  condition: call and kubelet
falsepositives:
  - A diagnostic tool.
level: high
timeline:
  check: Find who may use nodes/proxy, and examine the node's pods.
