version: 1

settings:
  TimeZone: UTC

tables:
  # Cron rewrites this file. On a live cluster, add `MaxAge: 2h`, so that `jobweir status` tells when it stops.
  gpu-hours: {File: bank.csv, Key: Account, Column: Left}

counts:
  interactive: {Per: User, Of: {Interactive: true}}
  waiting-gpu: {Per: Account, State: pending, Of: {MinGpus: 1}, Description: waiting GPU jobs}
  recent: {Per: User, Within: 1m}

preprocess:
  - Label: submission-rate
    MatchingCriteria: {Event: submit}
    Requirements: {"RequireMaxCount[recent]": 1200, Retry: true}

  - Label: arrays
    MatchingCriteria: {MinArrayTasks: 1}
    Requirements: {RequireMaxArrayTasks: 1000}
    Apply: {CapArrayThrottle: 100}

  - Label: interactive
    MatchingCriteria: {Interactive: true}
    Requirements: {"RequireMaxCount[interactive]": 2, RequireMaxTimeLimit: 8h}

queues:
  shards:
    MatchingCriteria: {"MinGres[shard]": 1}
    Requirements: {"RequireMaxGres[shard]": 4, RequireMaxNodes: 1, RequireExclusive: false}
    Apply: {ExecutionPartition: shared}
    EvaluationPriority: 3

  gpu:
    MatchingCriteria: {MinAskedGpus: 1}
    Requirements: {RequireGpuType: [a100, h100]}
    Apply: {DefaultGpuType: a100, ExecutionPartition: gpu}
    EvaluationPriority: 2

  cpu:
    Apply: {ExecutionPartition: cpu}

postprocess:
  - Label: gpu-bank
    MatchingCriteria: {Partition: gpu}
    Requirements:
      RequireHolds: gpu-hours[Account] > 0
      Message: project ${Account} has no GPU hours left; ask the allocation committee for more

  - Label: gpu-queue-length
    MatchingCriteria: {Partition: gpu}
    Requirements: {"RequireMaxCount[waiting-gpu]": 200}

  - Label: gpu-arrays
    MatchingCriteria: {Partition: gpu, MinArrayTasks: 1}
    Apply: {CapArrayThrottle: 8}

  - Label: gpu-size
    MatchingCriteria: {Partition: gpu}
    Requirements: {RequireMaxGpus: 32}
    Except: {File: exceptions.yaml}

  - Label: approval
    MatchingCriteria: {Partition: gpu, MinGpus: 17}
    Apply:
      ExecutionHold: true
      Warn: jobs of more than 16 GPUs are held for approval; write to the helpdesk

invariants:
  - Label: gpu-jobs-have-hours
    MatchingCriteria: {Partition: gpu}
    Requirements: {RequireHolds: "gpu-hours[Account] > 0"}

  - Label: at-most-32-gpus
    MatchingCriteria: {Partition: gpu}
    Requirements: {RequireMaxGpus: 32}

  - Label: shards-stay-small
    MatchingCriteria: {Partition: shared}
    Requirements: {"RequireMaxGres[shard]": 4, RequireMaxNodes: 1}

  - Label: gpu-arrays-are-throttled
    MatchingCriteria: {Partition: gpu, MinArrayTasks: 1}
    Requirements: {RequireMaxArrayThrottle: 8}

  - Label: two-interactive-jobs
    MatchingCriteria: {Interactive: true}
    Requirements: {"RequireMaxCount[interactive]": 2}
