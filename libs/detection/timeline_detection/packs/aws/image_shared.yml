title: A machine image is shared with a new account or everyone
id: d67f092b-ea4f-5e93-99c2-e9af166f2376
description: The receiver can start the image and read all that is on its disks.
author: Timeline
tags: [attack.exfiltration, attack.t1537]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: ec2.amazonaws.com
    eventName: ModifyImageAttribute
    timeline.outcome: success
  added:
    requestParameters.launchPermission.add: '*'
  condition: call and added
falsepositives:
  - An image pipeline. Each receiver is reported once.
level: medium
timeline:
  group-by: []
  first-seen: [requestParameters.launchPermission.add.items.userId, requestParameters.launchPermission.add.items.group]
  learn: 0
  check: Find out whose account it is, and what the image holds.
