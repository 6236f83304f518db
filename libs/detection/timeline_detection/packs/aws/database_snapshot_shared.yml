title: A database snapshot is shared with another account or everyone
id: b1f5b920-2657-5f8b-b1fc-471585bc8e36
description: The receiver can restore the whole database under a password of their own.
author: Timeline
tags: [attack.exfiltration, attack.t1537]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    - eventSource: rds.amazonaws.com
      eventName: [ModifyDBSnapshotAttribute, ModifyDBClusterSnapshotAttribute]
    - eventSource: redshift.amazonaws.com
      eventName: AuthorizeSnapshotAccess
  succeeded:
    timeline.outcome: success
  added:
    - requestParameters.valuesToAdd: '*'
    - requestParameters.accountWithRestoreAccess: '*'
  by_aws:
    userIdentity.invokedBy: '*'
  condition: call and succeeded and added and not by_aws
falsepositives:
  - Copies to a backup or test account.
level: high
timeline:
  check: Find out whose account it is, and take the permission back.
