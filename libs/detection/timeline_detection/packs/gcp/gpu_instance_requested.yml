title: A GPU instance is requested by an identity new to that
id: 3af05d08-9ab5-52e5-8d48-616092cf1c4a
description: Miners ask for the strongest machines that the project allows. Refused requests count too.
author: Timeline
tags: [attack.impact, attack.t1496.001]
logsource: {product: gcp, service: gcp.audit}
detection:
  call:
    timeline.module: gcp.compute
    timeline.action: [instances.insert, instances.bulk_insert]
  gpu:
    - protoPayload.request.guestAccelerators: '*'
    - protoPayload.request.machineType|re: (^|/)(a[2-4]|g[24])-
  condition: call and gpu
falsepositives:
  - Machine learning. Each identity is reported once for each project.
level: medium
timeline:
  first-seen: [resource.labels.project_id]
  learn: 0
  check: Ask the caller, and check the other zones and projects.
