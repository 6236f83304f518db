title: A GitHub user fetches code from a new country
id: c7707453-1982-53d2-8c0f-022fd50a87fc
description: A stolen token or key is usually used from somewhere else than its owner.
author: Timeline
tags: [attack.initial-access, attack.t1078.004]
logsource: {product: github, service: audit}
detection:
  call:
    action: [git.clone, repo.download_zip]
  bot:
    timeline.actorType: bot
  condition: call and not bot
falsepositives:
  - Travel, or a VPN.
level: medium
timeline:
  first-seen: [actor_location.country_code]
  check: Ask the user, and see which token or key was used.
