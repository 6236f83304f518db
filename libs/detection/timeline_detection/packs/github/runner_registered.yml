title: A self-hosted runner is registered by someone new to that
id: a1bb775a-f861-5865-a1f1-a6d4797f2fcb
description: A runner receives jobs with their secrets, and lets whoever writes workflows run commands on its machine.
author: Timeline
tags: [attack.execution, attack.persistence, attack.t1072, attack.t1195.002]
logsource: {product: github, service: audit}
detection:
  call:
    action: [repo.register_self_hosted_runner, org.register_self_hosted_runner, enterprise.register_self_hosted_runner]
  condition: call
falsepositives:
  - A team's first runner.
level: medium
timeline:
  first-seen: [action]
  check: Find out which machine it is.
