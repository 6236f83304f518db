title: Okta FastPass refuses a phishing site
id: 2a54083a-7320-5f95-9909-8de4e432dea6
description: The user tried to sign in through a page that relays Okta's, and may have given it their password.
author: Timeline
tags: [attack.initial-access, attack.t1566.002, attack.t1557]
logsource: {product: okta, service: okta}
detection:
  call:
    eventType: user.authentication.auth_via_mfa
  phishing:
    outcome.reason|contains: declined phishing attempt
  condition: call and phishing
falsepositives:
  - A proxy of your own that rewrites addresses.
level: high
timeline:
  check: Reset the user's password, find the message that led there, and look for other sign-ins from the address.
