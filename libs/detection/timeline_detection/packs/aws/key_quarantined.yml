title: AWS has quarantined an exposed key
id: f753ecba-a356-539d-bfbb-ff802f305294
description: AWS attaches its quarantine policy to a user whose key it has found in public or in an attacker's hands.
author: Timeline
tags: [attack.initial-access, attack.t1078.004]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: iam.amazonaws.com
    eventName: [AttachUserPolicy, AttachRolePolicy]
    timeline.outcome: success
  quarantine:
    requestParameters.policyArn|contains: AWSCompromisedKeyQuarantine
  condition: call and quarantine
falsepositives:
  - A drill.
level: critical
timeline:
  check: Read the support case, delete the key, and review all that it did. The policy does not block everything.
