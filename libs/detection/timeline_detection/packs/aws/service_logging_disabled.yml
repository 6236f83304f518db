title: The logging of an AWS service is switched off
id: ead21c29-5e4e-5606-b2e9-a016f768d9b6
description: DNS queries, firewall decisions, model calls or a lake of events stop being recorded.
author: Timeline
tags: [attack.defense-evasion, attack.t1562.008]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    - eventSource: route53resolver.amazonaws.com
      eventName: [DeleteResolverQueryLogConfig, DisassociateResolverQueryLogConfig]
    - eventSource: route53.amazonaws.com
      eventName: DeleteQueryLoggingConfig
    - eventSource: wafv2.amazonaws.com
      eventName: DeleteLoggingConfiguration
    - eventSource: bedrock.amazonaws.com
      eventName: DeleteModelInvocationLoggingConfiguration
    - eventSource: cloudtrail.amazonaws.com
      eventName: StopEventDataStoreIngestion
  succeeded:
    timeline.outcome: success
  condition: call and succeeded
falsepositives:
  - Taking down an environment.
level: medium
timeline:
  check: Switch it on again, and treat the gap as unobserved.
