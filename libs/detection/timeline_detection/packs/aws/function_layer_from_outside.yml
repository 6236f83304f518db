title: A Lambda function gets a layer from another account
id: 3e05c49d-488c-5f05-9b8d-80ce5b0e0f3a
description: >-
  A layer runs inside the function, and can read its requests and credentials, while the function's own code stays as it
  was.
author: Timeline
tags: [attack.persistence, attack.t1525, attack.t1195.002]
logsource: {product: aws, service: cloudtrail}
detection:
  layers:
    eventSource: lambda.amazonaws.com
    eventName|startswith: UpdateFunctionConfiguration
    timeline.outcome: success
  outside:
    requestParameters.layers[any]:
      .|inaccount|neq: recipientAccountId
  condition: layers and outside
falsepositives:
  - A monitoring vendor's layer, or one of AWS's. Each set of layers is reported once.
level: medium
timeline:
  group-by: []
  first-seen: [requestParameters.layers]
  check: Find out who owns the account in the layer's ARN.
