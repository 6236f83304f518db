title: A deploy key that can push is added on GitHub
id: 1bbc95fb-35e3-555b-9ddb-8bae8dad7b17
description: The key belongs to no person, and stays when its creator leaves.
author: Timeline
tags: [attack.persistence, attack.t1098.004]
logsource: {product: github, service: audit}
detection:
  call:
    action: public_key.create
  writable:
    read_only: false
    repo: '*'
  condition: call and writable
falsepositives:
  - A release job.
level: medium
timeline:
  check: Ask who holds the private key.
