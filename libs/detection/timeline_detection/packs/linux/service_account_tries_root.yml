title: A service's account is refused by sudo or su
id: 99a51727-338d-5d1c-99ac-d6914afe62d1
description: A service does not try its luck. Someone who has a shell through it does.
author: Timeline
tags: [attack.privilege-escalation, attack.t1548.003]
logsource: {product: linux, service: auth}
detection:
  refused:
    timeline.module: [sudo, su]
    timeline.outcome: [denied, failure]
    timeline.actor: [www-data, apache, nginx, tomcat, nobody, daemon, bin, sys, games, mail, mysql, redis]
  condition: refused
falsepositives:
  - A script with a missing sudoers entry.
level: high
timeline:
  check: Examine the service for a web shell or another way in.
