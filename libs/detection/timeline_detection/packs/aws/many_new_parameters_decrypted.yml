title: Many parameters are decrypted by an identity that had not read them
id: f0cca6e9-ba5f-50a8-a078-5fe7bd065f61
description: >-
  One user or role decrypted ten or more SecureString parameters, each for the first time. KMS records each one, however
  they were fetched, and a request for a batch counts as one more.
author: Timeline
tags: [attack.credential-access, attack.t1555.006]
logsource: {product: aws, service: cloudtrail}
detection:
  decrypted:
    eventSource: kms.amazonaws.com
    eventName: Decrypt
    requestParameters.encryptionContext.PARAMETER_ARN: '*'
  batch:
    eventSource: ssm.amazonaws.com
    eventName: GetParameters
    requestParameters.withDecryption: true
  condition: decrypted or batch
falsepositives:
  - The first run of a deployment or of an application with many settings. Its later runs raise nothing.
level: medium
timeline:
  group-by: [timeline.actorName]
  first-seen: [requestParameters.encryptionContext.PARAMETER_ARN, requestParameters.names]
  learn: 0
  min-count: 10
  window: 15m
  check: Ask the identity's owner. If they did not do it, rotate every parameter that was read.
