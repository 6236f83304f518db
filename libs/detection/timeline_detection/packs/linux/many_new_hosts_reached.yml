title: One user logs in to many hosts for the first time
id: 8a9a12bb-a31a-5c3b-a98e-dba7f62e8cc1
description: A stolen key is tried on every host that accepts it.
author: Timeline
tags: [attack.lateral-movement, attack.t1021.004]
logsource: {product: linux, service: auth}
detection:
  login:
    timeline.module: sshd
    timeline.outcome: success
  condition: login
falsepositives:
  - The first run of configuration management.
level: medium
timeline:
  first-seen: [timeline.resource]
  min-count: 5
  window: 15m
  check: Ask the user, and check the address that the logins came from.
