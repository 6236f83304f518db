title: The whole Parameter Store is decrypted
id: cd61b75f-0f0a-5b9e-89ab-73aff699aa8d
description: One request asks for every parameter under the root, in plain text.
author: Timeline
tags: [attack.credential-access, attack.t1555.006]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: ssm.amazonaws.com
    eventName: GetParametersByPath
  everything:
    requestParameters.path: /
    requestParameters.recursive: true
    requestParameters.withDecryption: true
  condition: call and everything
falsepositives:
  - A backup script.
level: high
timeline:
  check: Ask the identity's owner. If they did not do it, rotate the parameters.
