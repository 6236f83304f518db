title: An outside collaborator is added on GitHub
id: d91a744a-9f38-56fb-a820-8b4db41bbb30
description: They reach the repository without the organisation's single sign-on.
author: Timeline
tags: [attack.persistence, attack.t1098, attack.t1199]
logsource: {product: github, service: audit}
detection:
  call:
    action: org.add_outside_collaborator
  condition: call
falsepositives:
  - A contractor.
level: medium
timeline:
  check: Ask who the account belongs to, and when its access ends.
