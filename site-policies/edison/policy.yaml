# Edison: 5,603 Ivy Bridge nodes of 24 cores, mostly for large jobs. The queues and limits are this example's own.
include: nersc.yaml

architectures:
  ivybridge: {CpusPerNode: 48}

preprocess:
  - Label: only-ivybridge
    Description: Refusing a job for Cori's nodes is what keeps it off this cluster.
    Requirements:
      RequireNot: [{Features: [knl, haswell, gpu]}, {MinGpus: 1}]
      Message: edison has only ivybridge nodes

queues:
  premium:
    Description: Ahead of regular jobs
    MatchingCriteria: {Qos: premium}
    Requirements: {RequireMaxNodes: 2048}
    Apply: {ExecutionQos: premium, ExecutionPartition: regular}
    EvaluationPriority: 500

  regular_large:
    Description: Capability jobs
    MatchingCriteria: {Qos: regular, MinNodes: 683}
    Requirements: {RequireMaxNodes: 5603}
    Apply: {ExecutionQos: regular_0, ExecutionPartition: regular}
    EvaluationPriority: 100

  regular:
    Description: Everyday work
    MatchingCriteria: {Qos: regular}
    Apply: {ExecutionQos: regular_1, ExecutionPartition: regular}
    EvaluationPriority: 10

  debug:
    Description: Short trials, and any job that names no QOS
    MatchingCriteria: [{Qos: debug}, {Qos: None}]
    Requirements: {RequireMaxNodes: 512}
    Apply: {ExecutionQos: debug, ExecutionPartition: debug}
    EvaluationPriority: 1

postprocess:
  - Label: debug-time
    MatchingCriteria: {Partition: debug, TimeLimitSpecified: true}
    Requirements: {RequireMaxTimeLimit: 30m}

  - Label: longest-time
    MatchingCriteria: {TimeLimitSpecified: true}
    Requirements: {RequireMaxTimeLimit: 4d}
