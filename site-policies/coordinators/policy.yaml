# The QOS and the rules. Who may use them is in accounts.yaml.
version: 1

qos:
  normal: {}
  testfac1:
    Description: the group of the adviser testfac1
    Priority: 100
    MaxWall: 3-0
    MaxTRESPerJob: node=16
    Flags: DenyOnLimit

accounts: {File: accounts.yaml}

queues:
  group:
    MatchingCriteria: {Account: testfac1}
    Apply: {DefaultTimeLimit: 1-0}
    EvaluationPriority: 1
  others: {}
