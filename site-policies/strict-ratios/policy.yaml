# A job on a GPU node takes CPUs and memory in the proportions of the hardware, so that no GPU is stranded.
version: 1

exempt: {Event: update}

preprocess:
  - Label: name-a-partition
    Requirements: {RequirePartitionSpecified: true}

  - Label: all-memory
    MatchingCriteria: {Memory: all}
    Requirements:
      RequireAccount: [hep, hep-a]
      Message: --mem=0 is not allowed; say how much memory the job needs

  - Label: gpus-are-asked-per-node
    Requirements:
      RequireGpusPerJobSpecified: false
      Message: --gpus is not allowed; use --gpus-per-node

  - Label: gpu-partitions-need-gpus
    MatchingCriteria: {Partition: [train, infer]}
    Requirements: {RequireMinGpus: 1}

  - Label: count-priority-cpus
    MatchingCriteria: {Partition: cpu, Not: {Qos: [standby, preemptible]}}
    Apply:
      ExecutionGresPerJob: prio_cpu:${Cpus}

  - Label: bigmem-is-big
    MatchingCriteria: {Partition: bigmem}
    Requirements: {RequireMinCpus: 96}

  # The bound on each node keeps the layout even, and counts the threads that a job holds but leaves idle.
  - Label: train-ratios
    MatchingCriteria: {Partition: train}
    Requirements:
      RequireCpus: ${Gpus * 14}
      RequireMaxCpusPerNode: ${GpusPerNode * 14}
      RequireMaxMemoryPerCpu: 9200
      RequireMaxMemoryPerGpu: 128800
      RequireMemory: [None, "${Cpus * 9200}"]

  - Label: infer-ratios
    MatchingCriteria: {Partition: infer}
    Requirements:
      RequireCpus: ${Gpus * 64}
      RequireMaxCpusPerNode: ${GpusPerNode * 64}
      RequireMaxMemoryPerCpu: 3000
      RequireMaxMemoryPerGpu: 192000
      RequireMemory: [None, "${Cpus * 3000}"]

  - Label: name-an-account
    Requirements: {RequireAccountSpecified: true}

  - Label: default-time
    Apply: {DefaultTimeLimit: 30m}

  - Label: maintenance-has-begun
    MatchingCriteria: {TimeUntilMaintenance: 0}
    Apply:
      Warn: the cluster is in maintenance; the job will wait until that ends

  - Label: maintenance-is-near
    MatchingCriteria: {MinTimeUntilMaintenance: 1, Holds: TimeUntilMaintenance < TimeLimit}
    Apply:
      Warn: the job will wait until after the next maintenance; --time=${TimeUntilMaintenance} would fit before it
