title: An AWS key is tested by a secret scanner
id: cd705fcd-5327-54e7-b658-f195f66063bb
description: A tool that hunts for leaked secrets has found a working key and checked it.
author: Timeline
tags: [attack.initial-access, attack.t1078.004, attack.t1552.001]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: sts.amazonaws.com
    eventName: GetCallerIdentity
    timeline.outcome: success
  scanner:
    userAgent|contains: trufflehog
  condition: call and scanner
falsepositives:
  - Your own scan of your repositories. The key is exposed all the same.
level: high
timeline:
  check: Deactivate the key, find where it was published, and search for its other calls.
