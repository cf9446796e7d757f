# A partition belongs to the family that its name starts with. Large jobs must fill their nodes, whose
# cores have one thread each.
#
# Most rules match `Event: submit`: they leave updates alone, and what they write stays.
version: 1

exempt: {Actor: root}

preprocess:
  - Label: few-arguments
    MatchingCriteria: {Event: submit}
    Requirements:
      - RequireMaxArgumentCount: 10
      # 1024 with one extra for each argument: `Arguments` has a space between them, but none after the last.
      - RequireMaxArgumentsLength: 1023

  - Label: reserved-name
    MatchingCriteria: {Name: MAINT}
    Apply: {Reject: the job name MAINT is reserved}

  - Label: known-family
    MatchingCriteria: {Event: submit}
    Requirements:
      RequirePartitionSpecified: true
      RequirePartitionGlob: [c24*, fat32*, c40*, c56*, c96*, ga*, gb*, gc*]

  - Label: interactive-time
    MatchingCriteria: {Event: submit, Interactive: true}
    Apply:
      DefaultTimeLimit: 4h
      CapTimeLimit: 4h
      Warn: an interactive job runs for at most 4 hours, or its partition's limit if that is less

  - Label: interactive-partition-time
    MatchingCriteria: {Event: submit, Interactive: true, Holds: PartitionMaxTime < TimeLimit}
    Apply:
      CapTimeLimit: ${PartitionMaxTime}

  - Label: fat-nodes-are-for-memory
    MatchingCriteria: {Event: submit, PartitionGlob: fat32_*}
    Requirements:
      RequireAnyOf: [{MinMemory: 700000}, {MinMemoryPerCpu: 21875}]
      Message: partition ${Partition} needs at least --mem=700000 or --mem-per-cpu=21875

  - Label: default-nodes
    MatchingCriteria: {Event: submit, Nodes: None}
    Apply:
      ExecutionNodes: 1
      Warn: no --nodes was given, so the job gets 1

  # Where it is not set, Tasks reads as nodes times tasks per node.
  - Label: default-tasks
    MatchingCriteria: {Event: submit, Tasks: None}
    Apply:
      ExecutionTasks: ${Tasks}
      Warn: no --ntasks was given, so the job gets ${Tasks}

  - Label: no-zero-memory
    MatchingCriteria: [{Memory: all}, {MemoryPerCpu: all}]
    Apply: {Reject: "a memory of 0 is not allowed; say how much the job needs"}

  - Label: fill-c24
    MatchingCriteria: {Event: submit, PartitionGlob: c24*, MinNodesUpTo: 2}
    Requirements:
      RequireHolds: Tasks * CpusPerTask == NodesUpTo * 24
      Message: &fill the job must use every core of its nodes on ${Partition}; change --ntasks or --cpus-per-task

  - Label: fill-fat32
    MatchingCriteria: {Event: submit, PartitionGlob: fat32*, MinNodesUpTo: 2}
    Requirements: {RequireHolds: Tasks * CpusPerTask == NodesUpTo * 32, Message: *fill}

  - Label: fill-c40
    MatchingCriteria: {Event: submit, PartitionGlob: c40*}
    Requirements: {RequireHolds: Tasks * CpusPerTask == NodesUpTo * 40, Message: *fill}

  - Label: fill-c56
    MatchingCriteria: {Event: submit, PartitionGlob: c56*}
    Requirements: {RequireHolds: Tasks * CpusPerTask == NodesUpTo * 56, Message: *fill}

  - Label: fill-c96
    MatchingCriteria: {Event: submit, PartitionGlob: c96*}
    Requirements: {RequireHolds: Tasks * CpusPerTask == NodesUpTo * 96, Message: *fill}

  - Label: fill-with-a-core-for-each-task
    MatchingCriteria:
      - {Event: submit, PartitionGlob: [c24*, fat32*], MinNodesUpTo: 2}
      - {Event: submit, PartitionGlob: [c40*, c56*, c96*]}
    Requirements:
      RequireOvercommit: false
      Message: --overcommit gives the job only one task's cores of each node; leave it out

  # Gres[gpu] counts --gres and --gpus-per-node, and not --gpus.
  - Label: gpu-families-need-gpus
    MatchingCriteria: {Event: submit, PartitionGlob: [ga*, gb*, gc*]}
    Requirements:
      RequireMinGres[gpu]: 1
      Message: partition ${Partition} needs at least one GPU per node; add --gres=gpu:1

  - Label: shape-is-fixed
    MatchingCriteria: {Event: update}
    Requirements:
      RequireRequestPartitionSpecified: false
      RequireRequestNodesSpecified: false
      RequireRequestTasksSpecified: false
      Message: a job's partition, nodes and tasks cannot be changed; cancel it and resubmit
