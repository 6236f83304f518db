title: Secret scanning or Advanced Security is switched off on GitHub
id: 1f315507-7ae8-5b16-b481-34f958e1bacc
description: Leaked secrets and vulnerable code go unreported.
author: Timeline
tags: [attack.defense-evasion, attack.t1562.001]
logsource: {product: github, service: audit}
detection:
  call:
    action:
      - secret_scanning.disable
      - repository_secret_scanning.disable
      - business_secret_scanning.disable
      - repository_secret_scanning_push_protection.disable
      - org.secret_scanning_push_protection_disable
      - repo.advanced_security_disabled
      - business_advanced_security.disabled
  condition: call
falsepositives:
  - Freeing licences.
level: medium
timeline:
  check: Switch it on again, and read what was pushed meanwhile.
