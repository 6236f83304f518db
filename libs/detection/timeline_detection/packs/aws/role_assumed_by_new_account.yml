title: A role is assumed from an AWS account not seen before
id: d13fd93a-1091-55bc-8b35-9279040a6843
description: >-
  Another account has used a role here for the first time, which is how a backdoored trust policy is cashed in.
author: Timeline
tags: [attack.initial-access, attack.lateral-movement, attack.t1199, attack.t1550.001]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: sts.amazonaws.com
    eventName: AssumeRole
    timeline.outcome: success
  outsider:
    userIdentity.type: AWSAccount
  condition: call and outsider
falsepositives:
  - A new vendor, or a new account of your organisation.
level: medium
timeline:
  group-by: []
  first-seen: [userIdentity.accountId]
  check: Find out whose account it is, and who changed the role's trust policy last.
