title: Many Google Cloud secrets are read by an identity that had not
id: b889a5a1-b5cd-544f-93cb-96436d403887
description: >-
  One identity read ten or more versions, each for the first time. This needs the Data Access logs of Secret Manager.
author: Timeline
tags: [attack.credential-access, attack.t1555.006]
logsource: {product: gcp, service: gcp.audit}
detection:
  call:
    timeline.module: gcp.secretmanager
    timeline.action: access_secret_version
    timeline.outcome: success
  condition: call
falsepositives:
  - The first run of a deployment. Its later runs raise nothing.
level: medium
timeline:
  first-seen: [protoPayload.resourceName]
  learn: 0
  min-count: 10
  window: 15m
  check: Ask the identity's owner. If they did not do it, rotate every secret that was read.
