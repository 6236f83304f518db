title: A log group of audit records is deleted
id: fae17565-c2df-51a6-b36d-8589d86de8dd
description: >-
  By its name, the group held the records of CloudTrail, a cluster's control plane, flow logs or another audit.
author: Timeline
tags: [attack.defense-evasion, attack.t1070, attack.t1562.008]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: logs.amazonaws.com
    eventName: [DeleteLogGroup, DeleteLogStream, DeleteSubscriptionFilter]
    timeline.outcome: success
  audit:
    requestParameters.logGroupName|contains: [cloudtrail, audit, flow-log, flowlog, /aws/eks/, guardduty]
  condition: call and audit
falsepositives:
  - Taking down an environment.
level: high
timeline:
  check: Look for another copy of the logs, and review the caller's earlier calls.
