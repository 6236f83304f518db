title: An Okta user reports activity that was not theirs
id: 7e36ac66-915d-5199-b3c1-505bda6b2be1
description: The user answered a security notice by saying that they did not do it.
author: Timeline
tags: [attack.initial-access, attack.t1078.004]
logsource: {product: okta, service: okta}
detection:
  call:
    eventType: user.account.report_suspicious_activity_by_enduser
    timeline.outcome: success
  condition: call
falsepositives:
  - A user who did not recognise their own device.
level: high
timeline:
  check: Call the user, end their sessions, and review their factors.
