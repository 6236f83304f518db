title: A user joins a group that leads to root
id: 1e055117-549e-52a0-9fbf-4fce18dbbbb1
description: Members of these groups can become root, or read the password hashes.
author: Timeline
tags: [attack.privilege-escalation, attack.t1098.007]
logsource: {product: linux, service: auth}
detection:
  joined:
    timeline.action: [group.add_member, group.set_members]
    group: [sudo, wheel, admin, root, docker, lxd, disk, shadow]
  condition: joined
falsepositives:
  - A new administrator.
level: medium
timeline:
  group-by: [host]
  check: Confirm it with the host's owner.
