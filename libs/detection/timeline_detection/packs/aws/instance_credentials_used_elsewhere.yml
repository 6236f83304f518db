title: An EC2 instance's credentials are used from two addresses
id: d610bec8-43c8-5c59-8b39-86cac1f7cc18
description: >-
  One instance's role session came from two addresses, so its credentials may have been copied off the instance. Calls
  through VPC endpoints are left out.
author: Timeline
tags: [attack.credential-access, attack.lateral-movement, attack.t1552.005, attack.t1550.001]
correlation:
  type: value_count
  rules: [counted]
  group-by: [timeline.actor]
  timespan: 1h
  condition:
    gte: 2
    field: sourceIPAddress
falsepositives:
  - An instance behind a NAT gateway with several addresses, or one whose address has just changed.
level: high
timeline:
  check: Find which address is not the instance's, revoke the role's sessions, and examine the instance.
---
title: What is counted
name: counted
logsource: {product: aws, service: cloudtrail}
detection:
  instance:
    userIdentity.arn|contains: /i-
    userIdentity.arn|re: :assumed-role/.+/i-[0-9a-f]{8,17}$
  address:
    sourceIPAddress|re: ^\d+\.\d+\.\d+\.\d+$
  by_endpoint:
    vpcEndpointId: '*'
  condition: instance and address and not by_endpoint
