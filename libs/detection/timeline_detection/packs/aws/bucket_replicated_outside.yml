title: A bucket is replicated to another account
id: a1ba93b0-3060-5959-b01c-ec859502610f
description: Every new object is copied out, for as long as the rule stands.
author: Timeline
tags: [attack.exfiltration, attack.t1537, attack.t1020]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: s3.amazonaws.com
    eventName: PutBucketReplication
    timeline.outcome: success
  outside:
    requestParameters.ReplicationConfiguration.Rule[any]:
      Destination.Account: '*'
      Destination.Account|fieldref|neq: recipientAccountId
  condition: call and outside
falsepositives:
  - Copies to a backup account.
level: high
timeline:
  check: Find out who owns the destination.
