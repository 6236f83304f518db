title: A role is made to trust another AWS account or anyone
id: 1e808382-0460-501a-81df-6d73fff1cca7
description: A statement of the role's trust policy allows another account, or everyone.
author: Timeline
tags: [attack.persistence, attack.t1098.003, attack.t1199]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: iam.amazonaws.com
    eventName: [CreateRole, UpdateAssumeRolePolicy]
    timeline.outcome: success
  trusted:
    - requestParameters.assumeRolePolicyDocument.Statement[any]: &statement
        allows:
          Effect: Allow
        outsider:
          Principal.AWS[any]:
            .|re: \d{12}
            .|inaccount|neq: recipientAccountId
        anyone:
          - Principal: \*
          - Principal.AWS: \*
        condition: allows and (outsider or anyone)
    - requestParameters.policyDocument.Statement[any]: *statement
  condition: call and trusted
falsepositives:
  - A vendor's integration, or another account of your organisation.
level: medium
timeline:
  check: Find out whose account it is, and what the role may do.
