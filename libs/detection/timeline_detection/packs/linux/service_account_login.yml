title: A service's account logs in over SSH
id: cd28dce0-9260-5cfc-8afc-a86c048cfafb
description: Accounts such as www-data have no person behind them, so someone has given this one a key or a password.
author: Timeline
tags: [attack.initial-access, attack.persistence, attack.t1078.003]
logsource: {product: linux, service: auth}
detection:
  login:
    timeline.module: sshd
    timeline.outcome: success
    timeline.actor: [www-data, apache, nginx, tomcat, nobody, daemon, bin, sys, games, mail, mysql, redis]
  condition: login
falsepositives:
  - A deployment that copies files as the web server's user.
level: high
timeline:
  window: 1d
  check: Read the account's authorized_keys, and check its shell and its password.
