title: An AWS region is enabled
id: 8c40ef88-d005-51a1-9c14-59f7c51135d8
description: A region that was closed may have no detector and no guardrails.
author: Timeline
tags: [attack.defense-evasion, attack.t1535]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: account.amazonaws.com
    eventName: EnableRegion
    timeline.outcome: success
  condition: call
falsepositives:
  - An expansion to another region.
level: medium
timeline:
  check: Ask the caller, and watch for instances there.
