title: A shell script is sent to EC2 instances by an identity new to that
id: 20a0563a-889d-5b07-bd2c-c1e6a6c321fa
description: Run Command executes the caller's own script as root, with no SSH key and no open port.
author: Timeline
tags: [attack.execution, attack.t1651, attack.t1059]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: ssm.amazonaws.com
    eventName: [SendCommand, CreateAssociation]
    timeline.outcome: success
  script:
    - requestParameters.documentName: [AWS-RunShellScript, AWS-RunPowerShellScript, AWS-RunRemoteScript]
    - requestParameters.name: [AWS-RunShellScript, AWS-RunPowerShellScript, AWS-RunRemoteScript]
  by_aws:
    userIdentity.invokedBy: '*'
  condition: call and script and not by_aws
falsepositives:
  - A pipeline or an engineer that manages hosts this way. Each user or role is reported once.
level: medium
timeline:
  group-by: [timeline.actorName]
  first-seen: [eventName]
  learn: 0
  check: Read the command and its output in Systems Manager, and ask the identity's owner.
