title: A key is added to a Google Cloud service account
id: 484cfe64-ac3f-538c-8667-62c96adb6bc2
description: The key works from anywhere, and by default never expires.
author: Timeline
tags: [attack.persistence, attack.t1098.001]
logsource: {product: gcp, service: gcp.audit}
detection:
  call:
    - timeline.module: gcp.iam
      timeline.action: [create_service_account_key, upload_service_account_key]
    - timeline.module: gcp.storage
      timeline.action: hmac_keys.create
  succeeded:
    timeline.outcome: success
  condition: call and succeeded
falsepositives:
  - A rotation, or a system outside Google Cloud.
level: medium
timeline:
  check: Ask who holds the key.
