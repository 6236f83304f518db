title: A file is downloaded from CloudShell
id: 510d8550-cc34-54db-94ed-8d60935a75cf
description: >-
  CloudShell turns a stolen console session into a command line, and its downloads carry data or credentials out.
author: Timeline
tags: [attack.exfiltration, attack.t1567, attack.t1059.009]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: cloudshell.amazonaws.com
    eventName: GetFileDownloadUrls
    timeline.outcome: success
  condition: call
falsepositives:
  - An engineer who fetches a report.
level: medium
timeline:
  check: Ask the user, and review the session's other calls.
