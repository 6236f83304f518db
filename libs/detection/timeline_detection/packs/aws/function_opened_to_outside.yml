title: A Lambda function is opened to anyone or to another account
id: d4c901f0-adae-56a0-8251-c14893e51c3f
description: The function's policy lets an outsider invoke it, which outlasts any change of passwords and keys.
author: Timeline
tags: [attack.persistence, attack.t1098, attack.t1648]
logsource: {product: aws, service: cloudtrail}
detection:
  permission:
    eventSource: lambda.amazonaws.com
    eventName|startswith: AddPermission
    requestParameters.principal|re: ^(\*|\d{12}|arn:.*)$
    timeline.outcome: success
  own:
    - requestParameters.principal|inaccount: recipientAccountId
    - requestParameters.principalOrgID: '*'
  condition: permission and not own
falsepositives:
  - A public function URL, or another account of your organisation.
level: high
timeline:
  check: Read the function's policy and code, and remove the statement unless someone owns it.
