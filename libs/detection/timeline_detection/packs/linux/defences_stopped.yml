title: A sudo command switches off auditing or a host's defences
id: 9ed1444a-824b-55eb-b45a-fa62a63b6b74
description: It stops the audit daemon, the system log, a security agent, SELinux or the firewall.
author: Timeline
tags: [attack.defense-evasion, attack.t1562.001, attack.t1562.012, attack.t1562.004]
logsource: {product: linux, service: auth}
detection:
  stopped:
    command|re: /systemctl (stop|disable|mask) (--now )?(auditd|rsyslog|apparmor|firewalld|falco|osqueryd|wazuh-agent|falcon-sensor)\b|/service (auditd|rsyslog|apparmor) stop|/auditctl -e ?0|/setenforce 0|/ufw disable
  condition: stopped
falsepositives:
  - Troubleshooting.
level: medium
timeline:
  check: Ask the user, and switch it on again.
