title: A ransom note is put into a bucket
id: 57b3f086-b717-548c-919d-df690115ea75
description: An object's name is like those that extortionists leave. This needs CloudTrail's data events.
author: Timeline
tags: [attack.impact, attack.t1486, attack.t1657]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: s3.amazonaws.com
    eventName: PutObject
    timeline.outcome: success
  note:
    requestParameters.key|re|i: (^|/)[^/]*(ransom.?note|files.?(deleted|encrypted)|how.?to.?(decrypt|recover)|recover.?your)[^/]*\.(txt|html)$
  condition: call and note
falsepositives:
  - A document about ransomware.
level: high
timeline:
  check: Read the object, block the identity, and see what it read and deleted before.
