# Service levels in the style of Moab. The comments give the lines of moab.cfg that each key stands for.
version: 1

qos:
  hi:
    Priority: 1000
    # QFLAGS=PREEMPTOR
    Preempt: low
    # DEDRESCOST=4.0
    UsageFactor: 4
    # OMAXJOB=24 OMAXPROC=50: Slurm holds a job to its QOS's limit in place of its account's.
    MaxJobsPerUser: 24
    GrpTRES: cpu=50
    # MEMBERULIST=alice, and QLIST=hi for an account and a class
    Access: {Users: alice, Accounts: proja, Partitions: express}
    # QDEF=hi
    DefaultFor: {Accounts: proja, Partitions: express}
  med:
    Priority: 500
  low:
    # QFLAGS=PREEMPTEE, with PREEMPTPOLICY REQUEUE
    PreemptMode: requeue
    DefaultFor: {Users: bob}
  special:
    Priority: 1000
    Access: {Accounts: ajax}
    # QFLAGS=DEADLINE QTTARGET=1:00:00
    QueueTimeTarget: 1h
  prsv:
    # QFLAGS=ENABLEUSERRSV RMAXPROC=5 RMAXDURATION=2:00:00
    Reservations:
      Names: personal_*
      Requirements:
        RequireMaxTimeLimit: 2h
        RequireMaxTasks: 5
        RequireMaxCpus: 5
        RequireMaxCpusPerTask: 1
        RequireMaxCpusPerNodeAtLeast: 1
        RequireExclusive: false

accounts:
  # Slurm lets everyone here use every QOS, and `Access` narrows that. USERCFG[DEFAULT] MAXJOB=4
  centre: {Qos: [hi, med, low, special, prsv], DefaultQos: med, MaxJobs: 4}
  # ACCOUNTCFG[projA] MAXPROC=25
  proja: {Parent: centre, GrpTRES: cpu=25, Coordinators: [alice], Users: [alice, bob]}
  ajax: {Parent: centre, Users: [alice, bob]}

queues:
  # A logical queue has its own list and default.
  long:
    MatchingCriteria: {MinTimeLimit: 1d}
    Requirements:
      RequireQos: [med, low, special]
      Message: a job of a day or more runs in QOS med, low or special; add --qos=med
    Apply: {DefaultQos: low}
    EvaluationPriority: 1
  standard: {}

invariants:
  - Label: hi-is-for-its-members
    MatchingCriteria: {Qos: hi}
    Requirements:
      RequireAnyOf: [{User: alice}, {AccountAncestor: proja}, {Partition: express}]
  - Label: special-has-a-deadline
    MatchingCriteria: {Qos: special}
    Requirements: {RequireDeadlineSpecified: true}
