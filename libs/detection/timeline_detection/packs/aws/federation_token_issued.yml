title: An IAM user issues a federation token for the first time
id: 900db731-3fd2-52bb-8740-19abdba5ee3a
description: Such a token opens the console without a password, and goes on working after the user's key is deactivated.
author: Timeline
tags: [attack.persistence, attack.defense-evasion, attack.t1098.001, attack.t1550.001]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: sts.amazonaws.com
    eventName: GetFederationToken
    timeline.outcome: success
  condition: call
falsepositives:
  - An identity broker, or a tool such as aws-vault. Each user is reported once.
level: medium
timeline:
  first-seen: [eventName]
  learn: 0
  check: >-
    Search for the federated user's calls. To end its session, attach a policy that denies everything to the IAM user.
