title: Someone is made administrator of an EKS cluster
id: 7a161971-2f3e-5830-aa52-9ac1db4de8ba
description: An access entry grants rights in the cluster without any trace in its role bindings.
author: Timeline
tags: [attack.persistence, attack.privilege-escalation, attack.t1098.006]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: eks.amazonaws.com
    eventName: AssociateAccessPolicy
    timeline.outcome: success
  admin:
    requestParameters.policyArn|endswith: [/AmazonEKSClusterAdminPolicy, /AmazonEKSAdminPolicy]
    requestParameters.accessScope.type: cluster
  condition: call and admin
falsepositives:
  - Setting up a cluster.
level: medium
timeline:
  check: Check the principal, above all if it is of another account.
