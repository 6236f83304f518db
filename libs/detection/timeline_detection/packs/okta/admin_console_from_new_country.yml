title: Okta's Admin Console is opened from a new country
id: 67e85cf8-204d-5c57-a2e4-cef0e3577af1
description: This administrator had not opened it from there.
author: Timeline
tags: [attack.initial-access, attack.t1078.004, attack.t1538]
logsource: {product: okta, service: okta}
detection:
  call:
    eventType: user.session.access_admin_app
    timeline.outcome: success
  condition: call
falsepositives:
  - Travel.
level: medium
timeline:
  first-seen: [client.geographicalContext.country]
  check: Ask the administrator, and review what the session changed.
