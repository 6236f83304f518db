title: A Lambda function is changed with an IAM user's credentials
id: fe2ffa58-e3d9-53e7-84a8-a603ee52c381
description: >-
  An IAM user, rather than a pipeline's role, changed a function's code or layers for the first time. The code runs with
  the function's role.
author: Timeline
tags: [attack.persistence, attack.execution, attack.t1525, attack.t1648]
logsource: {product: aws, service: cloudtrail}
detection:
  code:
    eventSource: lambda.amazonaws.com
    eventName|startswith: UpdateFunctionCode
  layers:
    eventSource: lambda.amazonaws.com
    eventName|startswith: UpdateFunctionConfiguration
    requestParameters.layers: '*'
  user:
    userIdentity.type: [IAMUser, Root]
    timeline.outcome: success
  condition: (code or layers) and user
falsepositives:
  - A developer's hotfix, or a pipeline that deploys with an access key. Each user is reported once.
level: medium
timeline:
  first-seen: [recipientAccountId]
  learn: 0
  check: Compare the function's code and layers with your last release.
