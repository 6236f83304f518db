title: AWS console sign-in without MFA
id: 37af5cf9-92f8-59d9-b4ba-f8ddec954c73
description: >-
  A password alone opened the console. Federated sign-ins are left out, because AWS cannot see their second factor.
author: Timeline
tags: [attack.initial-access, attack.t1078.004]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: signin.amazonaws.com
    eventName: ConsoleLogin
    timeline.outcome: success
  password_only:
    additionalEventData.MFAUsed: 'No'
    userIdentity.type: [IAMUser, Root]
  condition: call and password_only
falsepositives:
  - A new user's first sign-in, before they enrol a device.
level: medium
timeline:
  window: 1d
  check: Confirm the sign-in with the user, see what the session did, and require MFA.
