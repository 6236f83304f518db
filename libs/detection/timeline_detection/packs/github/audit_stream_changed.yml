title: The stream of GitHub's audit log is changed
id: 9a1b4b36-1417-56ac-929f-6e48630f878c
description: A stream that is paused or pointed elsewhere hides what follows.
author: Timeline
tags: [attack.defense-evasion, attack.t1562.008]
logsource: {product: github, service: audit}
detection:
  call:
    action: audit_log_streaming.update
  condition: call
falsepositives:
  - A rotation of the stream's credentials.
level: high
timeline:
  check: Check the stream's destination, and that events still arrive.
