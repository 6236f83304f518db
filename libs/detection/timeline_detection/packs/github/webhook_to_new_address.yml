title: A GitHub webhook points to a new address
id: 5fc72e39-bcc6-5a43-a0dc-de078175466b
description: It sends commits, issues and comments there for as long as it stands.
author: Timeline
tags: [attack.exfiltration, attack.t1567.004]
logsource: {product: github, service: audit}
detection:
  call:
    action: [hook.create, hook.config_changed]
  condition: call
falsepositives:
  - A new integration.
level: medium
timeline:
  group-by: []
  first-seen: [config.url]
  check: Check who owns the address.
