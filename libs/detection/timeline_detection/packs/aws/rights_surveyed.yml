title: All of IAM is downloaded by an identity new to that
id: 7e099863-f8bf-5eef-b03a-4d6f83d12387
description: One call returns every user, role and policy, from which paths to administrator can be worked out.
author: Timeline
tags: [attack.discovery, attack.t1087.004, attack.t1069.003]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: iam.amazonaws.com
    eventName: [GetAccountAuthorizationDetails, GetCredentialReport]
  by_aws:
    userIdentity.invokedBy: '*'
  condition: call and not by_aws
falsepositives:
  - A new audit tool.
level: medium
timeline:
  group-by: [timeline.actorName]
  first-seen: [eventName]
  check: Ask the identity's owner, and watch which roles it assumes next.
