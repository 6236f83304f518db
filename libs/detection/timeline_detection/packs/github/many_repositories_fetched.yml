title: Many private repositories are fetched by someone who had not
id: a532ce66-7436-5bac-8174-36d51ed7b706
description: One user cloned or downloaded twenty or more, each for the first time.
author: Timeline
tags: [attack.collection, attack.t1213.003]
logsource: {product: github, service: audit}
detection:
  call:
    action: [git.clone, repo.download_zip]
  public:
    - repository_public: true
    - public_repo: true
  condition: call and not public
falsepositives:
  - A new laptop, or the first run of a backup.
level: high
timeline:
  first-seen: [repo]
  learn: 0
  min-count: 20
  check: Ask the user, and revoke the token or key if they did not do it.
