title: A VPC is peered with another account's
id: 58c631de-0f34-5e6c-9c73-e7d43600c455
description: Hosts of the other account can reach private addresses here once routes are added.
author: Timeline
tags: [attack.lateral-movement, attack.t1599]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: ec2.amazonaws.com
    eventName: CreateVpcPeeringConnection
    timeline.outcome: success
  other:
    requestParameters.peerOwnerId: '*'
  own:
    requestParameters.peerOwnerId|fieldref: recipientAccountId
  condition: call and other and not own
falsepositives:
  - Another account of your organisation.
level: medium
timeline:
  check: Find out whose account it is.
