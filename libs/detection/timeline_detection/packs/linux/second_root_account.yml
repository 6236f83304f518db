title: An account other than root gets the user id 0
id: ec449260-6bc4-53d0-be9b-5038bf5b1b97
description: It is root under another name.
author: Timeline
tags: [attack.persistence, attack.privilege-escalation, attack.t1136.001, attack.t1098]
logsource: {product: linux, service: auth}
detection:
  root:
    - timeline.action: user.create
      uid: 0
    - timeline.action: user.update
      setting: UID
      to: 0
  itself:
    user: root
  condition: root and not itself
falsepositives:
  - An appliance that is built that way.
level: critical
timeline:
  group-by: [host]
  check: Lock the account, and treat the host as compromised.
