title: Compute is started in an AWS region that was not in use
id: f1223f83-a21a-527f-8f0e-013a578ff80e
description: Intruders mine in regions where nobody looks.
author: Timeline
tags: [attack.defense-evasion, attack.t1535]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    - eventSource: ec2.amazonaws.com
      eventName: [RunInstances, CreateFleet, RequestSpotInstances, RequestSpotFleet]
    - eventSource: ecs.amazonaws.com
      eventName: [CreateCluster, RunTask]
    - eventSource: eks.amazonaws.com
      eventName: CreateCluster
    - eventSource: lightsail.amazonaws.com
      eventName: CreateInstances
    - eventSource: sagemaker.amazonaws.com
      eventName: CreateNotebookInstance
  succeeded:
    timeline.outcome: success
  condition: call and succeeded
falsepositives:
  - An expansion to another region.
level: medium
timeline:
  group-by: []
  first-seen: [awsRegion]
  check: List what runs in the region, and ask the caller.
