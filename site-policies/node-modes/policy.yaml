# A change of mode takes a reboot, which costs time and may lose the job. So few jobs may cause one, on few nodes.
version: 1

architectures:
  haswell: {}
  knl: {}

modes:
  knl:
    Groups:
      # 68 cores do not split into four equal domains, which Slurm needs.
      NUMA: {Default: quad, Others: [a2a, hemi, snc2], Unsupported: snc4}
      MCDRAM: {Default: cache, Others: [flat, split, equal]}
    Partition: knl
    RebootPartition: knl_reboot
    MayReboot: [{User: root}, {Account: m1}]
    DelayBoot: 48h
    SortPages: true

preprocess:
  - Label: name-an-architecture
    Requirements: {RequireArchSpecified: true}

  - Label: haswell
    MatchingCriteria: {Arch: haswell}
    Apply: {ExecutionPartition: regular}

invariants:
  - Label: knl-stays-in-its-modes
    MatchingCriteria: {Partition: knl}
    Requirements:
      RequireNot: [{Features: [a2a, hemi, snc2, snc4, flat, split, equal]}, {Prefer: flat}, {Reboot: true}]

  - Label: few-may-reboot
    MatchingCriteria: {Partition: knl_reboot}
    Requirements:
      RequireAnyOf: [{User: root}, {Account: m1}]
