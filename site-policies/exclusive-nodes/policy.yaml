# Jobs get whole nodes, except on `serial` and `gpu`. The rules run in order, and the first refusal wins.
version: 1

exempt: {Event: update}

preprocess:
  - Label: name-a-partition
    Requirements: {RequirePartitionSpecified: true}

  - Label: whole-nodes
    MatchingCriteria: {Partition: [cpu, bigmem]}
    Requirements:
      RequireMemory: [None, all]
      RequireMemoryPerCpu: [None, all]
      Message: a job on ${Partition} gets whole nodes; leave out --mem and --mem-per-cpu
    Apply: {ExecutionExclusive: true}

  - Label: one-task-for-each-gpu
    MatchingCriteria: {Partition: gpu}
    Requirements:
      # Gres[gpu] counts --gres and --gpus-per-node, with or without a type.
      - RequireMinGres[gpu]: 1
        Message: partition gpu needs at least one GPU per node; add --gres=gpu:1
      - RequireTasksSpecified: false
        Message: on partition gpu the task count follows from the GPUs; leave out --ntasks
    Apply:
      ExecutionTasks: ${Gres[gpu]}
      ExecutionCpusPerTask: 32

  - Label: serial-is-shared
    MatchingCriteria: {Partition: serial}
    Requirements:
      # `RequireExclusive: false` would also forbid --exclusive=user.
      - RequireNot: {Exclusive: true}
        Message: a job on serial shares its node; leave out --exclusive and --core-spec
      # The first keeps `-n 8` on one node. The second refuses `-N 1-2`, which the first would narrow.
      - {RequireMaxNodes: 1, RequireMaxAskedNodes: 1}

  - Label: several-nodes-are-whole
    MatchingCriteria: {Not: {Partition: [cpu, bigmem, gpu, serial]}, MinNodesUpTo: 2}
    Requirements:
      RequireExclusive: true
      Message: a job on several nodes of ${Partition} needs --exclusive

  - Label: no-picking-nodes
    MatchingCriteria: {Not: {Partition: maint}}
    Requirements: {RequireNodeListSpecified: false, RequireExcludeNodesSpecified: false}

  - Label: name-a-qos
    Requirements: {RequireQosSpecified: true}

  - Label: short-runs-in-quick
    MatchingCriteria: {Qos: short}
    Apply: {ExecutionReservation: quick}

  - Label: other-reservations
    MatchingCriteria: {Reservation: true, Not: {Qos: short}}
    Requirements:
      # Slurm takes a list of reservations too.
      - RequireNot: {Reservation: quick}
        Message: the reservation quick is for --qos=short
      - RequireQos: reservation

  - Label: long-is-long
    MatchingCriteria: {Qos: long}
    Requirements:
      RequireTimeLimitSpecified: true
      RequireMinTimeLimit: "24:01:00"
      Message: QOS long needs a --time of more than 24 hours

  - Label: short-default-time
    MatchingCriteria: {Qos: short, TimeLimit: None}
    Apply:
      ExecutionTimeLimit: 20m
      Warn: no --time was given, so the job gets 20 minutes

  - Label: no-time
    MatchingCriteria: {TimeLimit: None}
    Apply:
      Warn: no --time was given, so the job gets the partition's default

  - Label: work-on-a-parallel-file-system
    MatchingCriteria:
      Not: [{Partition: serial}, {WorkDirUnder: [/data, /fast]}]
    Apply:
      Warn: the working directory ${WorkDir} is outside /data and /fast
