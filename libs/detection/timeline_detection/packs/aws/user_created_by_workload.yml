title: An IAM user is created with an EC2 instance's credentials
id: b44e27a6-aa4f-5630-99d9-6dba92c034de
description: Servers seldom manage people. Someone who has taken one over makes a user in order to keep access.
author: Timeline
tags: [attack.persistence, attack.t1136.003]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: iam.amazonaws.com
    eventName: CreateUser
  instance:
    userIdentity.arn|re: :assumed-role/.+/i-[0-9a-f]{8,17}$
  condition: call and instance
falsepositives:
  - Infrastructure code that runs on an instance.
level: high
timeline:
  check: Isolate the instance, revoke its role's sessions, and remove the user.
