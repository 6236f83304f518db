title: GPU or very large EC2 instances of a new type are requested
id: f35cbde5-d1ef-50e8-8fb7-d8f8c81aa582
description: Miners ask for the strongest machines that the account allows. Refused requests count too.
author: Timeline
tags: [attack.impact, attack.t1496.001, attack.t1578.002]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: ec2.amazonaws.com
    eventName: RunInstances
  costly:
    requestParameters.instanceType|re: ^(p\d|g\d|gr\d|dl\d|trn\d|inf\d|f\d)|\.(metal|(24|32|48)xlarge)
  by_aws:
    userIdentity.invokedBy: '*'
  condition: call and costly and not by_aws
falsepositives:
  - Machine learning. Each type is reported once.
level: medium
timeline:
  group-by: []
  first-seen: [requestParameters.instanceType]
  learn: 0
  check: Ask the caller, look at the image and user data, and check the other regions.
