title: An access key checks how much mail or SMS it may send
id: 7e5b5298-ba3a-5245-8a35-71d4d7d5ef6b
description: Buyers of stolen keys first ask for the sending limits, and for the addresses that they can send from.
author: Timeline
tags: [attack.discovery, attack.impact, attack.t1526, attack.t1496.003, attack.t1496.004]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    - eventSource: ses.amazonaws.com
      eventName: [GetSendQuota, GetAccountSendingEnabled, GetAccount, ListIdentities, ListEmailIdentities]
    - eventSource: sns.amazonaws.com
      eventName: [GetSMSAttributes, GetSMSSandboxAccountStatus]
  key:
    userIdentity.type: [IAMUser, Root]
    userIdentity.accessKeyId|startswith: AKIA
  condition: call and key
falsepositives:
  - A mail tool that shows its quota. Each user is reported once.
level: medium
timeline:
  first-seen: [eventSource]
  learn: 0
  check: Ask the key's owner, and look at the sending statistics.
