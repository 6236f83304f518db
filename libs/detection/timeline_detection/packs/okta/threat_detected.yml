title: Okta reports an attack or a breached password
id: 94d365e1-6553-5351-a89d-39627f834fab
description: ThreatInsight has seen an attack on the organisation begin, or a user's password is in a known breach.
author: Timeline
tags: [attack.initial-access, attack.credential-access, attack.t1110.004, attack.t1078.004]
logsource: {product: okta, service: okta}
detection:
  call:
    eventType: [security.attack.start, security.breached_credential.detected]
  condition: call
falsepositives:
  - A load test.
level: medium
timeline:
  group-by: []
  window: 12h
  check: Check that ThreatInsight blocks rather than logs, and look for successful sign-ins from the same addresses.
