title: A SageMaker start-up script or Glue endpoint is changed
id: aca55a48-1aaa-580e-a912-79694e3247c3
description: >-
  These run the caller's code, or admit the caller's SSH key, under a role that may be stronger than the caller.
author: Timeline
tags: [attack.execution, attack.privilege-escalation, attack.t1059.009, attack.t1648]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    - eventSource: sagemaker.amazonaws.com
      eventName: [UpdateNotebookInstanceLifecycleConfig, CreateStudioLifecycleConfig]
    - eventSource: glue.amazonaws.com
      eventName: [CreateDevEndpoint, UpdateDevEndpoint]
  succeeded:
    timeline.outcome: success
  condition: call and succeeded
falsepositives:
  - A data team that maintains its environments.
level: medium
timeline:
  check: Read the script or key, and compare the attached role's rights with the caller's.
