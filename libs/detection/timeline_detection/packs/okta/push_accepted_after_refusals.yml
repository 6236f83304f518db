title: An Okta user passes MFA after refusing pushes
id: 14c70062-4557-5996-8e54-80bf5b26c9c4
description: The user refused three requests, and then one succeeded.
author: Timeline
tags: [attack.credential-access, attack.t1621]
correlation:
  type: temporal_ordered
  rules: [often_refused, passed]
  group-by: [timeline.actor]
  timespan: 30m
falsepositives:
  - A user who tapped the wrong button.
level: high
timeline:
  check: Call the user, and compare the addresses of the requests.
---
title: Often refused
name: often_refused
correlation:
  type: event_count
  rules: [refused]
  group-by: [timeline.actor]
  timespan: 30m
  condition:
    gte: 3
---
title: Refused
name: refused
logsource: {product: okta, service: okta}
detection:
  event:
    - eventType: user.mfa.okta_verify.deny_push
    - eventType: user.authentication.auth_via_mfa
      outcome.result: FAILURE
      debugContext.debugData.factor: OKTA_VERIFY_PUSH
  condition: event
---
title: Passed
name: passed
logsource: {product: okta, service: okta}
detection:
  event:
    eventType: user.authentication.auth_via_mfa
    outcome.result: SUCCESS
  password:
    debugContext.debugData.factor: PASSWORD_AS_FACTOR
  condition: event and not password
