title: A CronJob or DaemonSet is made by an identity new to that
id: 529915ef-90e2-5c54-acdb-d36c45e15e46
description: Both bring a container back after it is removed, and a DaemonSet runs it on every node.
author: Timeline
tags: [attack.persistence, attack.t1053.007, attack.t1543.005]
logsource: {product: kubernetes, service: audit}
detection:
  call:
    verb: create
    objectRef.resource: [cronjobs, daemonsets]
    timeline.outcome: success
  dry_run:
    timeline.action|endswith: .dry_run
  condition: call and not dry_run
falsepositives:
  - A team's first scheduled job.
level: medium
timeline:
  first-seen: [objectRef.resource]
  check: Check the image and the command.
