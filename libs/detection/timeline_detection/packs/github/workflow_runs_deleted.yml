title: Several workflow runs are deleted on GitHub
id: c9d9618f-5d65-57ca-a854-ee72809bd920
description: A run's log is the evidence of a workflow that printed or sent out secrets.
author: Timeline
tags: [attack.defense-evasion, attack.t1070]
correlation:
  type: event_count
  rules: [counted]
  group-by: [timeline.actor]
  timespan: 1h
  condition:
    gte: 3
falsepositives:
  - Tidying up.
level: medium
timeline:
  check: Look for branches that the same user pushed and deleted, and rotate the repository's secrets if there are any.
---
title: What is counted
name: counted
logsource: {product: github, service: audit}
detection:
  call:
    action: workflows.delete_workflow_run
  bot:
    timeline.actorType: bot
  condition: call and not bot
