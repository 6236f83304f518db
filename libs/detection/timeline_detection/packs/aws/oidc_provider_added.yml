title: An OpenID Connect provider is added to AWS
id: c804d685-1b06-580a-a8e4-3df50609a505
description: >-
  Whoever runs the provider can issue tokens for roles that trust it. The providers of EKS clusters are left out.
author: Timeline
tags: [attack.persistence, attack.t1484.002]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: iam.amazonaws.com
    eventName: CreateOpenIDConnectProvider
    timeline.outcome: success
  eks:
    requestParameters.url|re: ^https://oidc\.eks\.[a-z0-9-]+\.amazonaws\.com/
  condition: call and not eks
falsepositives:
  - Connecting a CI service.
level: medium
timeline:
  check: Check who owns the provider's address, and which roles trust it.
