title: A side credential is added to an IAM user
id: 59e07ac3-f8a3-5d44-805b-96a0744229e4
description: >-
  SSH keys, signing certificates and service-specific passwords are easy to miss when access keys are rotated.
author: Timeline
tags: [attack.persistence, attack.t1098.001, attack.t1098.004]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: iam.amazonaws.com
    eventName:
      - CreateServiceSpecificCredential
      - ResetServiceSpecificCredential
      - UploadSSHPublicKey
      - UploadSigningCertificate
    timeline.outcome: success
  condition: call
falsepositives:
  - Setting up CodeCommit, Keyspaces or a Bedrock API key.
level: medium
timeline:
  check: Ask the user whether they expected it.
