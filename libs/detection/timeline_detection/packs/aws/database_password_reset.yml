title: A database's master password is reset
id: a2edc189-ace9-5eae-be46-ced886637246
description: Whoever sets it can read all of the database without knowing the old one.
author: Timeline
tags: [attack.credential-access, attack.persistence, attack.t1098]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    - eventSource: rds.amazonaws.com
      eventName: [ModifyDBInstance, ModifyDBCluster]
    - eventSource: redshift.amazonaws.com
      eventName: ModifyCluster
  succeeded:
    timeline.outcome: success
  password:
    requestParameters.masterUserPassword: '*'
  by_aws:
    userIdentity.invokedBy: '*'
  condition: call and succeeded and password and not by_aws
falsepositives:
  - A rotation by hand or by infrastructure code.
level: medium
timeline:
  check: Ask the caller, and see whether the database was also restored from a snapshot or made public.
