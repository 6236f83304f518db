title: An instance's network traffic is mirrored
id: 63409aee-b39a-58b3-9c4c-ed20f1434790
description: A copy of every packet goes to another interface, perhaps in another account.
author: Timeline
tags: [attack.credential-access, attack.t1040]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: ec2.amazonaws.com
    eventName: CreateTrafficMirrorSession
    timeline.outcome: success
  condition: call
falsepositives:
  - An intrusion detection system, or troubleshooting.
level: medium
timeline:
  check: Check who owns the mirror's target.
