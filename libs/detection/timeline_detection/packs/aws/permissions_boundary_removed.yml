title: A permissions boundary is removed
id: bacef453-6e15-589e-985d-24ec77de3265
description: The user or role gets all that its policies allow, without the cap that an administrator set.
author: Timeline
tags: [attack.privilege-escalation, attack.t1548, attack.t1098.003]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: iam.amazonaws.com
    eventName: [DeleteUserPermissionsBoundary, DeleteRolePermissionsBoundary]
    timeline.outcome: success
  condition: call
falsepositives:
  - A change in how rights are delegated.
level: medium
timeline:
  check: See what the identity may do without the boundary, and whether it removed its own.
