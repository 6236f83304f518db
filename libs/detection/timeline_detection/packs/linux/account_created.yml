title: A login account is created on a host
id: 9fce2600-f10a-5c50-bb05-cd1567af71c8
description: A new account is a way back in. Those that packages make for their services are left out.
author: Timeline
tags: [attack.persistence, attack.t1136.001]
logsource: {product: linux, service: auth}
detection:
  created:
    timeline.module: accounts
    timeline.action: user.create
    timeline.outcome: success
    uid|gte: 1000
  condition: created
falsepositives:
  - A new colleague, or a new host's first user.
level: medium
timeline:
  group-by: [host]
  check: Ask who the account is for, and see which sudo command made it.
