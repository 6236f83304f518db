"""What users touch: the models of events, requests and answers, with subjects and limits. No I/O."""
