title: Access key created for the AWS root user
id: 0b6f3c1e-52a7-4d0c-9a41-7c1d6e2f8b35
description: The root user made a long-lived key for itself, which no policy in the account can restrict.
author: Timeline
tags: [attack.persistence, attack.t1098.001]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: iam.amazonaws.com
    eventName: CreateAccessKey
    timeline.outcome: success
  own_key:
    userIdentity.type: Root
    requestParameters.userName: null
  condition: call and own_key
falsepositives:
  - The first setup of a new account, by someone who has not yet made an administrator role.
level: high
timeline:
  check: Ask the account's owner whether they made the key. If not, delete it and change the root password.
