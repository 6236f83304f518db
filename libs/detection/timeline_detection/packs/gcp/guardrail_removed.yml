title: An organisation policy or perimeter is changed, or a project moved
id: 05103a81-b41a-5aee-bb11-63a2af1f899e
description: Constraints that applied to the project may stop applying.
author: Timeline
tags: [attack.defense-evasion, attack.t1562.001, attack.t1666]
logsource: {product: gcp, service: gcp.audit}
detection:
  call:
    - timeline.module: gcp.orgpolicy
      timeline.action: [delete_policy, update_policy]
    - timeline.module: gcp.cloudresourcemanager
      timeline.action: [set_org_policy, clear_org_policy, move_project]
    - timeline.module: gcp.accesscontextmanager
      timeline.action: delete_service_perimeter
    - timeline.module: gcp.securitycenter
      timeline.action: [delete_notification_config, create_mute_config]
  succeeded:
    timeline.outcome: success
  condition: call and succeeded
falsepositives:
  - Planned work on the organisation.
level: medium
timeline:
  check: Find what the constraint forbade, and look for such calls afterwards.
