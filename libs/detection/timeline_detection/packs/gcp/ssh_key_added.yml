title: Someone new adds an SSH key or a serial console in Compute Engine
id: 959fca9a-4261-50c7-909c-d3e332d848c3
description: A key in metadata gives a login with sudo, on one instance or on all of the project's.
author: Timeline
tags: [attack.persistence, attack.lateral-movement, attack.t1098.004, attack.t1021.008]
logsource: {product: gcp, service: gcp.audit}
detection:
  call:
    timeline.module: gcp.compute
    timeline.action: [instances.set_metadata, projects.set_common_instance_metadata]
  access:
    - protoPayload.metadata.instanceMetadataDelta.addedMetadataKeys|contains: &keys
        [ssh-keys, sshKeys, windows-keys, serial-port-enable]
    - protoPayload.metadata.instanceMetadataDelta.modifiedMetadataKeys|contains: *keys
    - protoPayload.metadata.projectMetadataDelta.addedMetadataKeys|contains: *keys
    - protoPayload.metadata.projectMetadataDelta.modifiedMetadataKeys|contains: *keys
    - protoPayload.metadata|contains: enable-oslogin # Deleting this key lets keys in metadata work again.
  condition: call and access
falsepositives:
  - An engineer's first gcloud compute ssh.
level: medium
timeline:
  first-seen: [resource.labels.project_id]
  check: Ask the caller, and read the instances' login records.
