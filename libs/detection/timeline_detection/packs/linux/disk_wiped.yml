title: A sudo command wipes a disk or the root file system
id: 255ee428-99e1-5133-81d8-0773370eb155
description: The data cannot be recovered from the host.
author: Timeline
tags: [attack.impact, attack.t1485, attack.t1561.001]
logsource: {product: linux, service: auth}
detection:
  wiped:
    command|re: /dd .*if=/dev/(zero|u?random) .*of=/dev/(sd|vd|xvd|nvme)|/shred .*/dev/(sd|vd|xvd|nvme)|/rm .*--no-preserve-root
  condition: wiped
falsepositives:
  - Retiring a disk.
level: high
timeline:
  check: Ask the user, and check the backups.
