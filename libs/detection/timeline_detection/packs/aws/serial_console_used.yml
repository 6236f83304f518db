title: The EC2 serial console is enabled or used
id: b212bf55-8265-5678-a800-5ab638d5d2eb
description: The serial console reaches an instance past its security groups.
author: Timeline
tags: [attack.lateral-movement, attack.t1021.008]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    - eventSource: ec2.amazonaws.com
      eventName: EnableSerialConsoleAccess
    - eventSource: ec2-instance-connect.amazonaws.com
      eventName: SendSerialConsoleSSHPublicKey
  succeeded:
    timeline.outcome: success
  condition: call and succeeded
falsepositives:
  - Repairing an instance that does not boot.
level: medium
timeline:
  check: Ask the caller, and read the instance's login records.
