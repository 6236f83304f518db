title: Root or a service's account gets a password or a shell
id: 637a17e9-a57e-5d71-997e-170db9158277
description: An account that exists already is a quieter way back in than a new one.
author: Timeline
tags: [attack.persistence, attack.t1098]
logsource: {product: linux, service: auth}
detection:
  account:
    timeline.module: accounts
    user: [root, www-data, apache, nginx, tomcat, nobody, daemon, bin, sys, games, mail, mysql, redis]
  opened:
    - timeline.action: [password.change, user.unlock]
    - setting: shell
      to|endswith: sh
  condition: account and opened
falsepositives:
  - A planned change of root's password.
level: medium
timeline:
  group-by: [host]
  check: Ask the host's owner, and look for logins of the account.
