title: An application is given access to a GitHub organisation
id: d45305a9-872e-5894-95b5-a2fd1ba9f131
description: An application keeps its access when people's passwords change.
author: Timeline
tags: [attack.persistence, attack.credential-access, attack.t1528, attack.t1098.001]
logsource: {product: github, service: audit}
detection:
  call:
    action: [integration_installation.create, org.oauth_app_access_approved]
  condition: call
falsepositives:
  - A new tool.
level: medium
timeline:
  check: Check its publisher, its permissions and its repositories.
