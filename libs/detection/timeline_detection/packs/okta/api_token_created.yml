title: An Okta API token is created
id: a8491eb0-bf83-5442-8a73-c8d057aa9e3d
description: The token has its creator's rights, and needs no second factor.
author: Timeline
tags: [attack.persistence, attack.t1098.001]
logsource: {product: okta, service: okta}
detection:
  call:
    eventType: system.api_token.create
    timeline.outcome: success
  condition: call
falsepositives:
  - A new integration.
level: medium
timeline:
  check: Ask what it is for, and limit it to a network zone.
