title: A secret, key, registry, queue or vault is opened to anyone
id: bed79688-536e-5060-9fec-921d215a3f44
description: A statement of its policy allows every principal, with no condition.
author: Timeline
tags: [attack.exfiltration, attack.persistence, attack.t1537, attack.t1098]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    - eventSource: secretsmanager.amazonaws.com
      eventName: PutResourcePolicy
    - eventSource: kms.amazonaws.com
      eventName: [PutKeyPolicy, CreateKey]
    - eventSource: ecr.amazonaws.com
      eventName: SetRepositoryPolicy
    - eventSource: sqs.amazonaws.com
      eventName: SetQueueAttributes
    - eventSource: backup.amazonaws.com
      eventName: PutBackupVaultAccessPolicy
    - eventSource: elasticfilesystem.amazonaws.com
      eventName: PutFileSystemPolicy
  succeeded:
    timeline.outcome: success
  opened:
    - requestParameters.resourcePolicy.Statement[any]: &statement
        allows:
          Effect: Allow
        anyone:
          - Principal: \*
          - Principal.AWS: \*
        limited:
          Condition: '*'
        condition: allows and anyone and not limited
    - requestParameters.policy.Statement[any]: *statement
    - requestParameters.policyText.Statement[any]: *statement
    - requestParameters.attributes.Policy.Statement[any]: *statement
  condition: call and succeeded and opened
falsepositives:
  - A registry that is meant to be public.
level: high
timeline:
  check: Restore the policy, and look for calls from other accounts.
