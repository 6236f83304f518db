title: An AWS security service is switched off
id: d8b6004a-7021-505c-b2a7-46a01a14c591
description: Security Hub, Macie, Inspector, Detective, Access Analyzer or Security Lake stops watching the account.
author: Timeline
tags: [attack.defense-evasion, attack.t1562.001]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    - eventSource: securityhub.amazonaws.com
      eventName: [DisableSecurityHub, BatchDisableStandards, DisassociateFromAdministratorAccount]
    - eventSource: macie2.amazonaws.com
      eventName: DisableMacie
    - eventSource: inspector2.amazonaws.com
      eventName: Disable
    - eventSource: detective.amazonaws.com
      eventName: DeleteGraph
    - eventSource: access-analyzer.amazonaws.com
      eventName: DeleteAnalyzer
    - eventSource: securitylake.amazonaws.com
      eventName: [DeleteDataLake, DeleteAwsLogSource]
  succeeded:
    timeline.outcome: success
  condition: call and succeeded
falsepositives:
  - Saving costs, or a move to another product.
level: high
timeline:
  check: Switch it on again, and review what the caller did next.
