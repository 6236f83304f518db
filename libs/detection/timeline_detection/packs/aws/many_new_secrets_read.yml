title: Many secrets are read by an identity that had not read them
id: b0008899-a400-534f-a82b-15046b4d9787
description: One user or role read ten or more secrets in Secrets Manager, each for the first time.
author: Timeline
tags: [attack.credential-access, attack.t1555.006]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: secretsmanager.amazonaws.com
    eventName: GetSecretValue
  condition: call
falsepositives:
  - The first run of a deployment or of a tool that syncs secrets. Its later runs raise nothing.
level: medium
timeline:
  group-by: [timeline.actorName]
  first-seen: [requestParameters.secretId]
  learn: 0
  min-count: 10
  window: 15m
  check: Ask the identity's owner. If they did not do it, rotate every secret that was read.
