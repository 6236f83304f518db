title: All of an Okta user's factors are reset
id: 9f88a5bd-3e2a-5e93-942f-d064bb9c6097
description: The next person with the password enrols their own. Talking a help desk into this is a common way in.
author: Timeline
tags: [attack.persistence, attack.t1556.006]
logsource: {product: okta, service: okta}
detection:
  call:
    eventType: user.mfa.factor.reset_all
    timeline.outcome: success
  condition: call
falsepositives:
  - A lost phone.
level: medium
timeline:
  check: Confirm with the user by another channel, and check where the next enrolment comes from.
