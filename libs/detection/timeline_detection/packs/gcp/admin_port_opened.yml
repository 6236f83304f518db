title: A Google Cloud firewall opens an administrative port to the internet
id: 5059c9de-d541-527d-b714-36e5af591c41
description: SSH, remote desktop, a database or every port can be reached from any address.
author: Timeline
tags: [attack.defense-evasion, attack.t1562.007, attack.t1133]
logsource: {product: gcp, service: gcp.audit}
detection:
  call:
    timeline.module: gcp.compute
    timeline.action: [firewalls.insert, firewalls.patch, firewalls.update]
  anywhere:
    protoPayload.request.sourceRanges: [0.0.0.0/0, '::/0']
  port:
    protoPayload.request.alloweds[any]:
      - IPProtocol: [tcp, 6]
        ports: [22, 3389, 3306, 5432, 6379, 27017, 0-65535, 1-65535]
      - IPProtocol: [all, tcp, 6]
        ports: null
  condition: call and anywhere and port
falsepositives:
  - A bastion host.
level: medium
timeline:
  check: Find the instances that the rule applies to, and read their login records.
