title: The access to a disk, image or snapshot is changed
id: 73637f2a-bf83-5d5e-973c-45b6a3375126
description: Whoever may read it can copy it into a project of their own.
author: Timeline
tags: [attack.exfiltration, attack.t1537]
logsource: {product: gcp, service: gcp.audit}
detection:
  call:
    timeline.module: gcp.compute
    timeline.action:
      - disks.set_iam_policy
      - images.set_iam_policy
      - snapshots.set_iam_policy
      - machine_images.set_iam_policy
    timeline.outcome: success
  condition: call
falsepositives:
  - Sharing images between your projects.
level: medium
timeline:
  check: Read the policy, and check each member.
