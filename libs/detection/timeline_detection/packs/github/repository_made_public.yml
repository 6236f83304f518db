title: A GitHub repository is made public
id: 246ffdf5-10b0-598f-8e82-bd594ef44d62
description: Its code and its whole history can be copied by anyone, and are within minutes.
author: Timeline
tags: [attack.exfiltration, attack.t1567.001, attack.t1213.003]
logsource: {product: github, service: audit}
detection:
  call:
    action: repo.access
  public:
    visibility: public
  condition: call and public
falsepositives:
  - A planned release as open source.
level: high
timeline:
  check: Make it private, and rotate every secret in its history.
