title: An EKS cluster's audit log is switched off
id: 39146bda-c63c-5513-b6eb-2ab67f1b65be
description: Requests to the cluster's API server stop being recorded.
author: Timeline
tags: [attack.defense-evasion, attack.t1562.008]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: eks.amazonaws.com
    eventName: UpdateClusterConfig
    timeline.outcome: success
  audit:
    requestParameters.logging.clusterLogging[any]:
      enabled: false
      types: audit
  condition: call and audit
falsepositives:
  - Saving costs in a test cluster.
level: high
timeline:
  check: Switch it on again, and review the cluster's role bindings and workloads.
