# The licence `shared` stands for the file system /shared. Taking the licences away holds back the jobs that use it.
version: 1

preprocess:
  - Label: one-licence
    Requirements:
      RequireMaxLicenses[shared]: 1
      Message: a job needs only one `shared` licence; you asked for ${Licenses[shared]}

  # Gres[gpu] counts --gres and --gpus-per-node, and not --gpus.
  - Label: gpu-partition-needs-gpus
    MatchingCriteria: {Partition: gpu}
    Requirements:
      RequireMinGres[gpu]: 1
      Message: partition gpu needs at least one GPU per node; add --gres=gpu:1

  - Label: licence-for-shared
    MatchingCriteria: {WorkDirUnder: /shared, Not: {Licenses: shared}}
    Apply: {ExecutionLicenses: shared}

  # What a rule with `Event: submit` writes stays until an update names something else.
  - Label: course-partition
    MatchingCriteria: {Event: submit, Account: course}
    Apply: {ExecutionPartition: course}

  - Label: gpu-jobs-to-gpu
    MatchingCriteria: {Event: submit, Partition: None, Gres: gpu}
    Apply: {ExecutionPartition: gpu}
