title: Someone overrides a branch's protection for the first time
id: 7f0048d9-6100-5081-906a-4a0282fd0081
description: A change reached a protected branch without meeting its requirements.
author: Timeline
tags: [attack.defense-evasion, attack.t1195.002, attack.t1565.001]
logsource: {product: github, service: audit}
detection:
  call:
    action: protected_branch.policy_override
  condition: call
falsepositives:
  - An urgent fix, or a new release bot.
level: medium
timeline:
  first-seen: [repo]
  check: Read the commit.
