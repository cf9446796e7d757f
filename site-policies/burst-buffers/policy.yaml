# Pools and per-job quotas for burst buffers. Slurm allocates the buffers and stages the files.
version: 1

tables:
  storage-team: [alice]
  # The accounts that were granted more than the usual 20T for a job.
  grants: [m1]

preprocess:
  - Label: pools
    MatchingCriteria: {BufferPoolSpecified: true, Not: {User: {Table: storage-team}}}
    Requirements:
      RequireBufferPool: [default, wlm_pool, sm_pool]
      Message: burst buffers come from wlm_pool or sm_pool, and this job names ${BufferPool}

  - Label: small-pool
    MatchingCriteria: {BufferPool: sm_pool}
    Requirements: {RequireMaxBufferCapacity: 2T}

  - Label: debug-quota
    MatchingCriteria: {Qos: debug}
    Requirements:
      RequireMaxBufferCapacity: 1T
      RequireStagesIn: false

  - Label: usual-quota
    MatchingCriteria: {Not: {Account: {Table: grants}}}
    Requirements: {RequireMaxBufferCapacity: 20T}

  - Label: granted-quota
    MatchingCriteria: {Account: {Table: grants}}
    Requirements: {RequireMaxBufferCapacity: 100T}

  - Label: persistent-quota
    MatchingCriteria: {Not: {User: {Table: storage-team}}}
    Requirements: {RequireMaxPersistentBufferCapacity: 5T}

  - Label: results-would-be-lost
    MatchingCriteria: {Event: submit, JobBufferCapacitySpecified: true, StagesIn: true, StagesOut: false}
    Apply: {Warn: "this job stages nothing out, and its buffer is erased when it ends"}

invariants:
  - Label: no-job-takes-more-than-100T
    Requirements: {RequireMaxBufferCapacity: 100T}
