title: An EBS snapshot is shared with another account or everyone
id: 4fe72ff7-7d09-5b1c-90bb-4ee2737bf186
description: The receiver can copy the whole disk, and nothing of that shows here.
author: Timeline
tags: [attack.exfiltration, attack.t1537, attack.t1578.001]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: ec2.amazonaws.com
    eventName: ModifySnapshotAttribute
    timeline.outcome: success
  added:
    requestParameters.createVolumePermission.add: '*'
  by_aws:
    userIdentity.invokedBy: '*'
  condition: call and added and not by_aws
falsepositives:
  - Copies to a backup account.
level: high
timeline:
  check: Find out whose account it is, and take the permission back.
