# Licences that stand for file systems and a licence server. users.md is written from this file.
version: 1

licenses:
  SCRATCH:
    Description: Fast space for running jobs
    Aliases: [scratch, cscratch1]
    Resource: the scratch file system
    Paths: [/scratch, /global/cscratch1]
  project:
    Description: Space that a project shares
    Aliases: cfs
    Resource: the project file system
    Paths: /project
    Down: hold
    Notice: its disks are being replaced until Friday
  matlab:
    Description: One seat of MATLAB
    Resource: the MATLAB licence server
    Down: warn
    Notice: a spare with fewer toolboxes stands in

qos:
  debug: {MaxWall: 30, MaxTRESPerJob: node=512}
  regular_0: {UsageFactor: 0.5}
  regular_1: {}
  premium: {UsageFactor: 2, MaxSubmitJobsPerUser: 5}

preprocess:
  - Label: matlab-seats
    Description: The site has 16.
    Requirements:
      RequireMaxLicenses[matlab]: 4

queues:
  premium:
    Description: Ahead of other jobs
    MatchingCriteria: {Qos: premium}
    Requirements: {RequireMaxTimeLimit: 12h}
    Apply: {ExecutionPartition: regular}
    EvaluationPriority: 4
  large:
    Description: Jobs that need much of the machine
    MatchingCriteria: {Qos: regular, MinNodes: 64}
    Apply: {ExecutionQos: regular_0, ExecutionPartition: regular}
    EvaluationPriority: 3
  regular:
    Description: Everyday work
    MatchingCriteria: {Qos: regular}
    Apply: {ExecutionQos: regular_1, ExecutionPartition: regular}
    EvaluationPriority: 2
  debug:
    Description: Short trials
    MatchingCriteria: [{Qos: debug}, {Qos: None}]
    Apply: {ExecutionQos: debug, ExecutionPartition: debug}
    EvaluationPriority: 1

invariants:
  - Label: scratch-jobs-have-its-licence
    MatchingCriteria: {WorkDirUnder: /scratch}
    Requirements: {RequireLicenses: SCRATCH}
