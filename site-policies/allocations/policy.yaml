# The limits and the allocations are in slurmdbd. A job that they would hold back is told so when it is submitted.
version: 1

preprocess:
  # Slurm charges nothing under `scavenger`, so a project that has run out can still use idle nodes.
  - Label: spent-projects-scavenge
    MatchingCriteria: {Qos: normal, AskedQos: None, CpuBalance: 0}
    Apply:
      ExecutionQos: scavenger
      Warn: account ${Account} has no CPU time left, so the job runs under QOS scavenger

  - Label: express-is-for-light-users
    MatchingCriteria: {Qos: express}
    Requirements:
      RequireAnyOf: [{MinFairShare: 0.25}, {ActorIsCoordinator: true}]
      Message: |
        QOS express needs a fair-share factor of 0.25, and yours is ${FairShare}
        a coordinator of ${Account} can move the job there for you
    # A requeued job is not judged again, so it could run here after its owner's fair share has fallen.
    Apply: {ExecutionRequeue: false}

settings:
  RefuseEarly: true
  Waive:
    update-safe: a coordinator may move a job to express that its owner could not have submitted there
    update-consistent: who may choose express depends on who asks
