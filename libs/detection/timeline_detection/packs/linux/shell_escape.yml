title: A sudo command breaks out to a root shell
id: 418d293d-db26-50b8-81d3-869704399a91
description: It has an allowed program start a shell, makes a shell setuid, or names the user id -1.
author: Timeline
tags: [attack.privilege-escalation, attack.t1548.003, attack.t1548.001]
logsource: {product: linux, service: auth}
detection:
  escape:
    - command|re: /find .*-exec (/usr)?(/bin/)?(ba|da)?sh( -p)? (\\)?;|/vim? .*-c .?:?!|--checkpoint-action=exec|awk .*BEGIN.*system\(|pty\.spawn|/chmod (u?\+s|[46][0-7]{3}) .*/(ba|da|z)?sh$
    - runAs: ['#-1', '#4294967295']
  condition: escape
falsepositives:
  - An administrator's shortcut.
level: high
timeline:
  check: Ask the user, and narrow their sudoers entry.
