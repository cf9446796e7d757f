# A job that names no partition is given all that it fits, so that it starts wherever there is room first.
version: 1

tables:
  blocked: [mallory]

# The CPUs of a node and the spill partitions' time limit come from the cluster, so they follow slurm.conf.
# Offline, without its facts, they bound nothing.
x-node: &node
  MaxGpus: 0
  AnyOf: [{MaxCpusPerNode: "${PartitionCpusPerNode}"}, {PartitionCpusPerNode: None}]
x-spill: &spill
  <<: *node
  Not: {Holds: TimeLimit > PartitionMaxTime}

# What each partition is for. Memory is bounded both per node and per CPU.
# `MaxAskedNodes` drops a partition that is too small for a range; `MaxNodes` would narrow the range.
x-fits: &fits
  - <<: *node
    Partition: small
    MaxAskedNodes: 524
    MaxMemoryPerNode: ${min(180G, 16G * CpusPerNode)}
  - <<: *node
    Partition: medium
    MaxAskedNodes: 40
    MinMemoryPerNode: ${max(10G, 4G * CpusPerNode)}
    MaxMemoryPerNode: ${min(369G, 64G * CpusPerNode)}
  - <<: *node
    Partition: large
    MaxAskedNodes: 4
    MinMemoryPerNode: ${max(40G, 10G * CpusPerNode)}
    MaxMemoryPerNode: 3014G
  - {<<: *spill, Partition: spill2, MaxAskedNodes: 20, MaxMemoryPerNode: "${min(500G, 120G * CpusPerNode)}"}
  - {<<: *spill, Partition: spill1, MaxAskedNodes: 4, MaxMemoryPerNode: "${min(200G, 60G * CpusPerNode)}"}
  - {<<: *spill, Partition: spill0, MaxAskedNodes: 2, MaxMemoryPerNode: 180G}
  # A GPU partition takes jobs that name no other type of GPU than its own.
  - Partition: tr
    Not: {GpuType: [tv, ta]}
    AnyOf: &48-core-node
      - {GpusPerNode: 1, MaxCpusPerNode: 20, MaxMemoryPerNode: 200G}
      - {GpusPerNode: 2, MaxCpusPerNode: 24, MaxMemoryPerNode: 300G}
      - {GpusPerNode: 3, MaxCpusPerNode: 44, MaxMemoryPerNode: 350G}
      - {GpusPerNode: 4, MaxCpusPerNode: 48, MaxMemoryPerNode: 369G}
  - Partition: tv
    Not: {GpuType: [tr, ta]}
    AnyOf: *48-core-node
  - Partition: [ta2, ta1]
    Not: {GpuType: [tr, tv]}
    AnyOf:
      - {GpusPerNode: 1, MaxCpusPerNode: 28, MaxMemoryPerNode: 250G}
      - {GpusPerNode: 2, MaxCpusPerNode: 32, MaxMemoryPerNode: 300G}
      - {GpusPerNode: 3, MaxCpusPerNode: 60, MaxMemoryPerNode: 400G}
      - {GpusPerNode: 4, MaxCpusPerNode: 64, MaxMemoryPerNode: 500G}
  - Partition: oldv
    Not: {GpuType: [tr, ta]}
    AnyOf:
      - {GpusPerNode: 1, MaxCpusPerNode: 10, MaxMemoryPerNode: 200G}
      - {GpusPerNode: 2, MaxCpusPerNode: 12, MaxMemoryPerNode: 300G}
      - {GpusPerNode: 3, MaxCpusPerNode: 15, MaxMemoryPerNode: 350G}
      - {GpusPerNode: 4, MaxCpusPerNode: 20, MaxMemoryPerNode: 369G}

exempt: {Event: update, Actor: root}

defaults:
  TimeLimit: 60
  Nodes: 1
  CpusPerTask: 1
  Memory: 2048
  Requeue: false

preprocess:
  # Holding and releasing a job are never judged, so users can still do those.
  - Label: only-root-updates
    MatchingCriteria: {Event: update}
    Apply: {Reject: a job cannot be changed; cancel it and resubmit}

  - Label: blocked-users
    MatchingCriteria: {User: {Table: blocked}}
    Apply: {Reject: you may not submit jobs; please contact the help desk}

  - Label: one-task-per-node
    MatchingCriteria: {Tasks: None}
    Apply: {DefaultTasksPerNode: 1}

  - Label: one-thread-per-core
    MatchingCriteria: {MaxGpus: 0}
    Apply: {DefaultThreadsPerCore: 1}

  # A job that names no partition gets every candidate, in order of preference...
  - Label: gpu-candidates
    MatchingCriteria: {MinGpus: 1}
    Requirements:
      RequireGpuType: [tr, tv, ta]
      RequireMinCpusPerNode: ${GpusPerNode}
    Apply: {DefaultPartition: [tr, tv, ta2, ta1, oldv]}

  - Label: interactive-candidates
    MatchingCriteria: {Interactive: true}
    Apply: {DefaultPartition: [small, medium, spill2, spill1, spill0, large]}

  - Label: batch-candidates
    Apply: {DefaultPartition: [large, medium, small, spill2, spill0]}

  # ...and loses those that it does not fit. These two rules are tried once for each partition in the list.
  - Label: drop-misfits
    MatchingCriteria: {AskedPartition: None, Not: *fits}
    Apply:
      RemovePartition: ${Partition}

  - Label: must-fit
    Requirements:
      - RequirePartitionSpecified: true
        Message: no partition has room for a job of this size and length
      - RequireAnyOf: *fits
        Message: the job does not fit partition ${Partition}; leave out --partition to get those that it fits

  # A job that takes a whole 48-core node belongs on one.
  - Label: whole-medium-node
    MatchingCriteria: {AskedPartition: None, MaxGpus: 0, CpusPerNode: 48, MaxMemoryPerNode: 300G}
    Apply: {ExecutionPartition: medium}

  - Label: whole-small-node
    MatchingCriteria: {AskedPartition: None, MaxGpus: 0, CpusPerNode: 48, MaxMemoryPerNode: 180G}
    Apply: {ExecutionPartition: small}

# The first QOS that fits; or the one that the user named, if it does.
queues:
  interact:
    MatchingCriteria:
      Qos: [None, interact]
      Interactive: true
      MaxTimeLimit: 4h
      # The high end of a range counts, and so does what --exclusive gives.
      MaxAskedCpus: 48
      MaxAskedGpus: 4
      MaxCpus: 48
      MaxGpus: 4
    Apply: {ExecutionQos: interact}
    EvaluationPriority: 5

  cpu48:
    MatchingCriteria: {Qos: [None, cpu48], MaxGpus: 0, MaxTimeLimit: 48h}
    Apply: {ExecutionQos: cpu48}
    EvaluationPriority: 4

  gpu48:
    MatchingCriteria: {Qos: [None, gpu48], MinGpus: 1, MaxTimeLimit: 48h}
    Apply: {ExecutionQos: gpu48}
    EvaluationPriority: 3

  cpu168:
    MatchingCriteria: {Qos: [None, cpu168], MaxGpus: 0, MinTimeLimit: "48:01:00", MaxTimeLimit: 7d}
    Apply: {ExecutionQos: cpu168}
    EvaluationPriority: 2

  gpu168:
    MatchingCriteria: {Qos: [None, gpu168], MinGpus: 1, MinTimeLimit: "48:01:00", MaxTimeLimit: 7d}
    Apply:
      ExecutionQos: gpu168
      Warn: GPU jobs of more than 48 hours may wait a long time
    EvaluationPriority: 1
