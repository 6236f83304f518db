title: An Okta application gets a new secret, key or API scope
id: 064a712f-b7b4-5947-9d1c-8a07efeb3518
description: Whoever holds the credential acts as the application.
author: Timeline
tags: [attack.persistence, attack.t1098.001]
logsource: {product: okta, service: okta}
detection:
  call:
    eventType: [app.oauth2.credentials.lifecycle.create, app.oauth2.admin.consent.grant]
    timeline.outcome: success
  condition: call
falsepositives:
  - A rotation, or a new integration.
level: medium
timeline:
  check: Check the application's scopes and administrator roles.
