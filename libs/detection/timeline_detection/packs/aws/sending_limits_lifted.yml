title: Higher limits on mail or compute are requested
id: aa23963e-7c80-592b-8bcb-b09e919028b7
description: Leaving the SES sandbox comes before spam, and a higher EC2 quota before mining.
author: Timeline
tags: [attack.impact, attack.t1496.004, attack.t1578.005]
logsource: {product: aws, service: cloudtrail}
detection:
  mail:
    eventSource: ses.amazonaws.com
    eventName: PutAccountDetails
    requestParameters.productionAccessEnabled: true
  compute:
    eventSource: servicequotas.amazonaws.com
    eventName: RequestServiceQuotaIncrease
    requestParameters.serviceCode: [ec2, fargate, sagemaker, ses, bedrock]
  condition: mail or compute
falsepositives:
  - Growth.
level: medium
timeline:
  check: Ask the caller, and read the reason that the request gives.
