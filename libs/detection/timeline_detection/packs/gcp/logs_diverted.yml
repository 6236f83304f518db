title: A log sink, bucket or log is removed, or logs are excluded
id: a00cbb47-3e49-53e4-9e4a-467b1e98c46c
description: Audit records stop reaching those who watch them.
author: Timeline
tags: [attack.defense-evasion, attack.t1562.008, attack.t1070]
logsource: {product: gcp, service: gcp.audit}
detection:
  call:
    timeline.module: gcp.logging
    timeline.action: [delete_sink, delete_bucket, delete_log, create_exclusion, update_exclusion]
    timeline.outcome: success
  disabled:
    timeline.module: gcp.logging
    timeline.action: update_sink
    protoPayload.request.sink.disabled: true
    timeline.outcome: success
  condition: call or disabled
falsepositives:
  - Saving costs.
level: high
timeline:
  check: Restore it, and read the _Required bucket for what happened meanwhile.
