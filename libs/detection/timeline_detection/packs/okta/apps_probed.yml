title: An Okta user tries several applications that are not theirs
id: abac5959-3378-5ecc-9cdb-4c3335fe5a08
description: Someone with a stolen session looks for what it opens.
author: Timeline
tags: [attack.discovery, attack.t1526]
correlation:
  type: value_count
  rules: [counted]
  group-by: [timeline.actor]
  timespan: 1h
  condition:
    gte: 3
    field: timeline.resource
falsepositives:
  - Old bookmarks after a change of team.
level: medium
timeline:
  check: Ask the user, and see which applications the session did open.
---
title: What is counted
name: counted
logsource: {product: okta, service: okta}
detection:
  call:
    eventType: app.generic.unauth_app_access_attempt
  condition: call
