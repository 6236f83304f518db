title: A domain is unlocked, moved or pointed elsewhere
id: 9706916f-e87d-598b-9b7d-04d328c1c94d
description: Whoever takes the domain receives its mail and traffic.
author: Timeline
tags: [attack.impact, attack.t1584.001]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: route53domains.amazonaws.com
    eventName:
      - DisableDomainTransferLock
      - RetrieveDomainAuthCode
      - TransferDomainToAnotherAwsAccount
      - UpdateDomainNameservers
    timeline.outcome: success
  condition: call
falsepositives:
  - A planned move to another registrar.
level: high
timeline:
  check: Lock the domain, and check its name servers and contacts.
