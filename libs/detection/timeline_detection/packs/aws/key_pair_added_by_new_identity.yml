title: An EC2 key pair is added by an identity new to that
id: c92198a5-dc0f-5268-b99b-78820991909e
description: Intruders bring their own SSH key before they start instances or mount stolen volumes.
author: Timeline
tags: [attack.persistence, attack.t1098.004]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    - eventSource: ec2.amazonaws.com
      eventName: [ImportKeyPair, CreateKeyPair]
    - eventSource: lightsail.amazonaws.com
      eventName: [ImportKeyPair, CreateKeyPair, DownloadDefaultKeyPair, GetInstanceAccessDetails]
  succeeded:
    timeline.outcome: success
  condition: call and succeeded
falsepositives:
  - An engineer's first instance, or an image builder.
level: medium
timeline:
  group-by: [timeline.actorName]
  first-seen: [eventSource]
  check: Look for instances that were started with the key.
