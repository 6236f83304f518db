title: A trust anchor is set in IAM Roles Anywhere
id: 74829eb5-e926-5918-9db4-b1d78c71c515
description: Anyone with a certificate from the anchor's authority can get credentials from outside AWS.
author: Timeline
tags: [attack.persistence, attack.t1098.001, attack.t1484.002]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: rolesanywhere.amazonaws.com
    eventName: [CreateTrustAnchor, UpdateTrustAnchor]
    timeline.outcome: success
  condition: call
falsepositives:
  - Connecting your own data centre.
level: high
timeline:
  check: Check who holds the authority's key, and which profiles and roles go with it.
