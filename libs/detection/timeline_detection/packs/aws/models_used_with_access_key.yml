title: An access key starts to use Bedrock's models
id: 4488448f-2057-51f8-a6fc-211cdcb2aa43
description: Stolen keys are resold for access to language models, at the owner's cost. Refused calls count too.
author: Timeline
tags: [attack.impact, attack.t1496.004]
logsource: {product: aws, service: cloudtrail}
detection:
  call:
    eventSource: bedrock.amazonaws.com
    eventName:
      - InvokeModel
      - InvokeModelWithResponseStream
      - Converse
      - ConverseStream
      - PutUseCaseForModelAccess
      - PutFoundationModelEntitlement
      - CreateFoundationModelAgreement
  key:
    userIdentity.type: [IAMUser, Root]
    userIdentity.accessKeyId|startswith: AKIA
  condition: call and key
falsepositives:
  - A developer's experiment. Each user and region is reported once.
level: medium
timeline:
  first-seen: [awsRegion]
  learn: 0
  check: Ask the key's owner, and look at the bill for Bedrock.
