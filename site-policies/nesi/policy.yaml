# Priority from a debug QOS and from allocation classes. The weights of Slurm's own factors are in priority.conf.
version: 1

qos:
  normal: {}
  debug:
    Priority: 5000
    MaxWall: 15
    MaxTRESPerJob: node=2
    MaxSubmitJobsPerUser: 1
    Flags: DenyOnLimit

# The classes only group the projects: with `Fairshare: parent`, all projects compete as siblings.
accounts:
  proposal: &class {Fairshare: parent, Qos: [normal, debug], DefaultQos: normal}
  postgraduate: *class
  collaborator: *class
  merit: *class
  commercial: *class
  trial01: {Parent: proposal, Fairshare: 1, Users: [bob]}
  thesis02: {Parent: postgraduate, Fairshare: 10, Users: [bob]}
  uni03: {Parent: collaborator, Fairshare: 50, Users: [alice]}
  climate04: {Parent: merit, Fairshare: 100, Users: [alice, bob]}
  firm05: {Parent: commercial, Fairshare: 40, Users: [alice]}

preprocess:
  # Left alone, such a job would get the partition's default time, which the QOS does not allow.
  - Label: debug-time
    MatchingCriteria: {Qos: debug}
    Apply: {DefaultTimeLimit: 15}

queues:
  proposal-development:
    MatchingCriteria: {AccountAncestor: proposal}
    Apply: {ExecutionSiteFactor: 10}
    EvaluationPriority: 4
  postgraduate:
    MatchingCriteria: {AccountAncestor: postgraduate}
    Apply: {ExecutionSiteFactor: 20}
    EvaluationPriority: 3
  collaborator:
    MatchingCriteria: {AccountAncestor: collaborator}
    Apply: {ExecutionSiteFactor: 30}
    EvaluationPriority: 2
  merit-or-commercial:
    MatchingCriteria: {AccountAncestor: [merit, commercial]}
    Apply: {ExecutionSiteFactor: 40}
    EvaluationPriority: 1
  no-class:
    Apply: {ExecutionSiteFactor: 0}
