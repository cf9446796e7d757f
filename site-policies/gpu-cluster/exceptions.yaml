- MatchingCriteria: {User: alice}
  Until: 2040-01-15
  Reason: a scaling study
