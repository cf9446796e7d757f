# Cori, reconstructed. This is NOT NERSC's file: it gives the results that NERSC's slides show, at the size
# that they state. Every other queue, limit, rate and project is this example's own.
#
# It is all in the plain view, so an update is judged as a fresh submission and no queue needs a twin.

extensions:
  cori:
    Module: extension/cori.wasm
    # projects.txt gives a realtime queue to each project in it.
    Files: data/
    Settings:
      # For RequireNodeMode: a KNL node boots in one mode of each group.
      Modes:
        NUMA: [quad, hemi, a2a, snc2, snc4]
        MCDRAM: [cache, flat, split, equal]
      # For ChargeHours: the charge for one node-hour, and the percentage of it that a QOS pays.
      Charge:
        Rates: {haswell: 140, knl: 80}
        Percent:
          premium: 200
          regular_knl_0: 50
          low_haswell: 50
          low_knl: 50
          flex: 25

architectures:
  haswell: {CpusPerNode: 64}
  knl: {CpusPerNode: 272}

# The modes that KNL nodes stay in. Only reservations, realtime and special jobs may ask for a reboot into
# others. Queues that are not for KNL test this too, since `-C flat` alone would get KNL nodes.
x-booted: &booted [quad, cache]

# Half of a Haswell node's memory, in MB.
x-half-memory: &half-memory 64000

defaults:
  Gres: craynetwork:1

preprocess:
  - Label: knl-partition-means-knl
    Description: The old `-p knl` chose the architecture as well.
    MatchingCriteria: {Partition: knl}
    Requirements:
      RequireNot: {Features: haswell}
      Message: partition knl has no haswell nodes
    Apply: {ExecutionArch: knl}

  - Label: regular-jobs-are-sized-for-regular-nodes
    Description: With only -n, a job's nodes are estimated from its partition, so `-p gpu` must not make it large.
    MatchingCriteria: {Qos: regular}
    Apply: {ExecutionPartition: regular}

# Users ask with -q. A criteria set with `Qos: None` keeps the old interface, -p, working.
#
# As on the slides, only a job that asks for KNL gets a KNL queue. Without `ArchSpecified`, `Arch: knl` would mean the
# nodes that the job gets, and every other job would be kept off KNL.
queues:
  reservation:
    Description: Whole nodes in a reservation, under the reservation's own limits
    MatchingCriteria:
      - {Reservation: true, Exclusive: true}
    Requirements: {RequireArchSpecified: true}
    Apply: {ExecutionQos: resv, ExecutionPartition: resv}
    EvaluationPriority: 2501

  reservation_shared:
    Description: Up to half of each Haswell node in a reservation
    MatchingCriteria:
      - {Reservation: true, Exclusive: false}
    Requirements: {RequireMaxCpuPerNodeFraction: 0.5, RequireExclusive: false, RequireMaxMemoryPerNode: *half-memory}
    Apply:
      ExecutionQos: resv_shared
      ExecutionPartition: resv_shared
      ExecutionArch: haswell
      ExecutionGres: craynetwork:0
    EvaluationPriority: 2500

  # The realtime queues of projects.txt come here, from priority 1000 up.

  special:
    Description: An account's own QOS, which holds its limits and says who may use it
    MatchingCriteria:
      - {Qos: special}
    Apply: {ExecutionQos: special, ExecutionQosAppendAccount: true, ExecutionPartition: regular}
    EvaluationPriority: 999

  interactive:
    Description: A few nodes at once, for salloc and srun
    MatchingCriteria:
      - {Qos: interactive}
    Requirements:
      - {RequireInteractive: true, Message: "the interactive QOS is for salloc and srun, not for batch jobs"}
      - {RequireArchSpecified: true, RequireMaxNodes: 64, RequireNodeMode: *booted}
    Apply: {ExecutionQos: "interactive_${Arch}", ExecutionPartition: regularx}
    EvaluationPriority: 700

  gpu_a:
    Description: GPU nodes, from the share of funding source A
    MatchingCriteria:
      - {AccountAncestor: fundinga, Qos: gpu}
      - {AccountAncestor: fundinga, Qos: None, Partition: gpu}
      - {AccountAncestor: fundinga, Qos: None, Features: gpu}
      - {AccountAncestor: fundinga, Qos: None, MinGpus: 1}
    Requirements: {RequireMinGpus: 1, RequireMaxGpus: 64, RequireArchSpecified: false}
    Apply: {ExecutionQos: gpu_a, ExecutionPartition: gpu}
    EvaluationPriority: 610

  gpu_b:
    Description: GPU nodes, from the smaller share of funding source B
    MatchingCriteria:
      - {AccountAncestor: fundingb, Qos: gpu}
      - {AccountAncestor: fundingb, Qos: None, Partition: gpu}
      - {AccountAncestor: fundingb, Qos: None, Features: gpu}
      - {AccountAncestor: fundingb, Qos: None, MinGpus: 1}
    Requirements: {RequireMinGpus: 1, RequireMaxGpus: 16, RequireArchSpecified: false}
    Apply: {ExecutionQos: gpu_b, ExecutionPartition: gpu}
    EvaluationPriority: 600

  premium:
    Description: Ahead of regular jobs, at twice the charge
    MatchingCriteria:
      - {Qos: premium}
    Requirements: {RequireNodeMode: *booted}
    Apply: {ExecutionQos: premium, ExecutionPartition: regular}
    EvaluationPriority: 500

  shared:
    Description: Up to half of one Haswell node
    MatchingCriteria:
      - {Qos: shared}
      - {Qos: None, Partition: shared}
    Requirements:
      - {RequireNot: {Features: knl}, Message: "the shared queue has only haswell nodes"}
      - {RequireMaxCpuPerNodeFraction: 0.5, RequireMaxNodes: 1, RequireExclusive: false}
      - {RequireMaxMemoryPerNode: *half-memory}
    Apply:
      ExecutionQos: shared
      ExecutionPartition: shared
      AddFeatures: shared
      ExecutionGres: craynetwork:0
    EvaluationPriority: 400

  flex:
    Description: KNL jobs that accept a shorter time to fill gaps, at a quarter of the charge
    MatchingCriteria:
      - {Qos: flex}
      - {Qos: low, Arch: knl, TimeMinSpecified: true, MaxTimeMin: 2h, MaxNodes: 256}
    Requirements:
      RequireArch: knl
      RequireTimeMinSpecified: true
      RequireMaxTimeMin: 2h
      RequireMaxNodes: 256
      RequireNodeMode: *booted
    Apply: {ExecutionQos: flex, ExecutionPartition: regular}
    EvaluationPriority: 310

  low:
    Description: Behind regular jobs, at half the charge; only funding source A offers it
    MatchingCriteria:
      - {Qos: low}
    Requirements:
      - {RequireAccountAncestor: fundinga, Message: "the low QOS is for accounts under fundinga"}
      - {RequireArchSpecified: true, RequireNodeMode: *booted}
    Apply: {ExecutionQos: "low_${Arch}", ExecutionPartition: regular}
    EvaluationPriority: 300

  overrun_a:
    Description: Idle nodes, for projects of funding source A whose allocation is spent
    MatchingCriteria:
      - {AccountAncestor: fundinga, Qos: overrun}
      - {AccountAncestor: fundinga, Qos: scavenger} # its old name
    Requirements: {RequireArchSpecified: true, RequireMaxNodes: 1024, RequireNodeMode: *booted}
    Apply: {ExecutionQos: "overrun_a_${Arch}", ExecutionPartition: regular}
    EvaluationPriority: 210

  overrun_b:
    Description: Idle nodes, for projects of funding source B whose allocation is spent
    MatchingCriteria:
      - {AccountAncestor: fundingb, Qos: overrun}
      - {AccountAncestor: fundingb, Qos: scavenger}
    Requirements: {RequireArchSpecified: true, RequireMaxNodes: 256, RequireNodeMode: *booted}
    Apply: {ExecutionQos: "overrun_b_${Arch}", ExecutionPartition: regular}
    EvaluationPriority: 200

  regular_knl_large:
    Description: Capability jobs that ask for KNL, at half the charge
    MatchingCriteria:
      - {Qos: regular, ArchSpecified: true, Arch: knl, MinNodes: 1400}
      - {Qos: None, Partition: [regular, regularx], ArchSpecified: true, Arch: knl, MinNodes: 1400}
      - {Qos: None, Partition: knl, MinNodes: 1400}
    Requirements: {RequireNodeMode: *booted}
    Apply: {ExecutionQos: regular_knl_0, ExecutionPartition: regular}
    EvaluationPriority: 110

  regular_large:
    Description: Other capability jobs
    MatchingCriteria:
      - {Qos: regular, MinNodes: 1400}
      - {Qos: None, Partition: [regular, regularx], MinNodes: 1400}
    Requirements: {RequireNodeMode: *booted}
    Apply: {ExecutionQos: regular_0, ExecutionPartition: regular}
    EvaluationPriority: 100

  regular_knl:
    Description: Everyday work that asks for KNL
    MatchingCriteria:
      - {Qos: regular, ArchSpecified: true, Arch: knl}
      - {Qos: None, Partition: [regular, regularx], ArchSpecified: true, Arch: knl}
      - {Qos: None, Partition: knl}
    Requirements: {RequireNodeMode: *booted}
    Apply: {ExecutionQos: regular_knl_1, ExecutionPartition: regular}
    EvaluationPriority: 20

  regular:
    Description: Other everyday work
    MatchingCriteria:
      - {Qos: regular}
      - {Qos: None, Partition: [regular, regularx]}
    Requirements: {RequireNodeMode: *booted}
    Apply: {ExecutionQos: regular_1, ExecutionPartition: regular}
    EvaluationPriority: 10

  debug_knl:
    Description: Short trials that ask for KNL
    MatchingCriteria:
      - {Qos: debug, ArchSpecified: true, Arch: knl}
      - {Qos: None, Partition: None, ArchSpecified: true, Arch: knl}
      - {Qos: None, Partition: debug, ArchSpecified: true, Arch: knl}
    Requirements: {RequireMaxNodes: 512, RequireNodeMode: *booted}
    Apply: {ExecutionQos: debug_knl, ExecutionPartition: debug}
    EvaluationPriority: 2

  debug:
    Description: Short trials, and any job that names no QOS or partition
    MatchingCriteria:
      - {Qos: debug}
      - {Qos: None, Partition: None}
      - {Qos: None, Partition: debug}
    Requirements: {RequireMaxNodes: 512, RequireNodeMode: *booted}
    Apply: {ExecutionQos: debug, ExecutionPartition: debug}
    EvaluationPriority: 1

# These see the partition and QOS that the queue chose. A job that names no time gets its partition's default.
postprocess:
  - Label: debug-time
    MatchingCriteria: {Partition: debug, TimeLimitSpecified: true}
    Requirements: {RequireMaxTimeLimit: 30m}

  - Label: short-queue-time
    MatchingCriteria: {Qos: [interactive_haswell, interactive_knl, gpu_a, gpu_b], TimeLimitSpecified: true}
    Requirements: {RequireMaxTimeLimit: 4h}

  - Label: longest-time
    MatchingCriteria: {Reservation: false, TimeLimitSpecified: true}
    Requirements: {RequireMaxTimeLimit: 2d}

  - Label: gpus-need-the-gpu-queue
    MatchingCriteria: {Reservation: false, MinGpus: 1}
    Requirements:
      RequirePartition: gpu
      Message: only the gpu QOS has GPUs; ask for it with -q gpu

  - Label: charge-ceiling
    Description: One mistyped job must not spend a project's year.
    MatchingCriteria: {Reservation: false}
    Requirements:
      RequireMaxChargeHours: 40000000
      Message: >-
        this job could be charged ${ChargeHours} hours, and the most for one job is 40000000;
        ask for fewer nodes or less time

# `jobweir prove` shows that these hold for every accepted job, after any updates. The first three are what the
# policy on the slides gets wrong.
invariants:
  - Label: large-jobs-use-a-large-qos
    MatchingCriteria: {AskedQos: regular, Reservation: false, MinNodes: 1400}
    Requirements: {RequireQos: [regular_0, regular_knl_0]}

  - Label: only-large-jobs-use-a-large-qos
    MatchingCriteria: {Qos: [regular_0, regular_knl_0]}
    Requirements: {RequireMinNodes: 1400}

  - Label: the-unlimited-qos-need-a-reservation
    MatchingCriteria: [{Qos: [resv, resv_shared]}, {Partition: [resv, resv_shared]}]
    Requirements: {RequireReservation: true}

  - Label: shared-jobs-leave-the-network-alone
    MatchingCriteria: {Partition: [shared, resv_shared]}
    Requirements: {RequireExclusive: false, RequireNot: {Gres: craynetwork}}
