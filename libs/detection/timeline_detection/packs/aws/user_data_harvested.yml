title: The user data of many EC2 instances is read
id: 451b3426-df68-52ff-9c86-66723ca4eefa
description: >-
  Start-up scripts often hold passwords. One user or role asked for those of ten or more instances, each for the first
  time.
author: Timeline
tags: [attack.credential-access, attack.discovery, attack.t1552, attack.t1580]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: ec2.amazonaws.com
    eventName: DescribeInstanceAttribute
  user_data:
    requestParameters.attribute: userData
  condition: call and user_data
falsepositives:
  - The first run of Terraform or of a posture scanner. Its later runs raise nothing.
level: medium
timeline:
  group-by: [timeline.actorName]
  first-seen: [requestParameters.instanceId]
  learn: 0
  min-count: 10
  window: 15m
  check: Look for secrets in those instances' user data, and rotate them.
