title: A shell is opened on an AWS host by an identity new to that
id: 82000e71-259b-5301-828b-7b5309d77897
description: Session Manager and ECS Exec lead to root, with no SSH key and no open port.
author: Timeline
tags: [attack.execution, attack.t1651]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    - eventSource: ssm.amazonaws.com
      eventName: StartSession
    - eventSource: ecs.amazonaws.com
      eventName: ExecuteCommand
  succeeded:
    timeline.outcome: success
  by_aws:
    userIdentity.invokedBy: '*'
  condition: call and succeeded and not by_aws
falsepositives:
  - An engineer's first use, or a new maintenance job.
level: medium
timeline:
  group-by: [timeline.actorName]
  first-seen: [eventName]
  check: Read the command or the session's log, and ask the identity's owner.
