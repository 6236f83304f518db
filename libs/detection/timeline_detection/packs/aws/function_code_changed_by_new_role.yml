title: A Lambda function is changed by a role that does not deploy
id: 42cb0919-251b-5f4d-88ec-c5df5e4da9db
description: A role changed a function's code for the first time. The code runs with the function's role.
author: Timeline
tags: [attack.persistence, attack.execution, attack.t1525, attack.t1648]
logsource: {product: aws, service: cloudtrail}
detection:
  code:
    eventSource: lambda.amazonaws.com
    eventName|startswith: UpdateFunctionCode
    userIdentity.type: AssumedRole
    timeline.outcome: success
  condition: code
falsepositives:
  - A new pipeline.
level: medium
timeline:
  group-by: [timeline.actorName]
  first-seen: [recipientAccountId]
  check: Compare the function's code with your last release, and find who assumed the role.
