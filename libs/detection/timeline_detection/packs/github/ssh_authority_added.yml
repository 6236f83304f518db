title: An SSH certificate authority is added on GitHub
id: f8a1aa07-dbba-5eab-a6b8-dcf8683fde6c
description: Whoever holds its key can reach the repositories as any member.
author: Timeline
tags: [attack.persistence, attack.t1098.004, attack.t1649]
logsource: {product: github, service: audit}
detection:
  call:
    action: ssh_certificate_authority.create
  condition: call
falsepositives:
  - Introducing SSH certificates.
level: high
timeline:
  check: Ask who holds the authority's key.
