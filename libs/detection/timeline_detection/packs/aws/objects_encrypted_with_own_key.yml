title: S3 objects are rewritten under a key that AWS does not keep
id: 77911caf-1fad-58c8-b382-f43322077456
description: >-
  Objects that are encrypted with the caller's own key (SSE-C) are lost without it. This needs CloudTrail's data events.
author: Timeline
tags: [attack.impact, attack.t1486]
correlation:
  type: event_count
  rules: [counted]
  group-by: [timeline.actor]
  timespan: 10m
  condition:
    gte: 10
falsepositives:
  - An application that is built on SSE-C.
level: high
timeline:
  check: Block the identity at once, and check whether older versions of the objects remain.
---
title: What is counted
name: counted
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: s3.amazonaws.com
    eventName: [CopyObject, PutObject]
    timeline.outcome: success
  own_key:
    - additionalEventData.SSEApplied: SSE_C
    - requestParameters.x-amz-server-side-encryption-customer-algorithm: '*'
  condition: call and own_key
