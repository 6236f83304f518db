title: AWS Backup's vaults, plans or recovery points are removed
id: bdb45f83-15d3-5051-8750-abd832ce32a4
description: Extortion starts by removing the means of recovery.
author: Timeline
tags: [attack.impact, attack.t1490]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    - eventSource: backup.amazonaws.com
      eventName: [DeleteBackupVault, DeleteBackupVaultLockConfiguration, DeleteRecoveryPoint, DeleteBackupPlan]
    - eventSource: glacier.amazonaws.com
      eventName: DeleteVault
    - eventSource: rbin.amazonaws.com
      eventName: [DeleteRule, UnlockRule]
  succeeded:
    timeline.outcome: success
  by_aws:
    userIdentity.invokedBy: '*'
  condition: call and succeeded and not by_aws
falsepositives:
  - Taking down an environment.
level: high
timeline:
  check: Block the identity until its owner confirms, and check which backups remain.
