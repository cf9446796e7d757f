version: 1
cluster: cluster.yaml
defaults: {User: alice}

tests:
  - {Submit: sbatch, Expect: {RefusedBy: name-an-architecture}}
  - {Submit: sbatch -C haswell -p knl_reboot, Expect: {Job: {Partition: regular, DelayBoot: None, SortPages: None}}}

  # Defaults and routes.
  - Submit: sbatch -C knl
    Expect: {Job: {Features: knl&quad&cache, Partition: knl, DelayBoot: 48h, SortPages: true}}
  - {Submit: "sbatch -C knl,quad,cache -p knl_reboot", Expect: {Job: {Partition: knl}}}
  - {Submit: "sbatch -C knl,flat -p knl", Expect: {Job: {Features: "knl,flat&quad", Partition: knl_reboot}}}
  - {Submit: sbatch -C knl --prefer=snc2, Expect: {Job: {Partition: knl_reboot}}}
  - {Submit: sbatch -C knl --reboot, User: root, Expect: {Job: {Partition: knl_reboot}}}
  - {Submit: sbatch -C knl --delay-boot=10 --mem-bind=none, Expect: {Job: {DelayBoot: 10, SortPages: None}}}
  - {Submit: salloc -C knl, Expect: {Job: {SortPages: None}}}

  # How to ask.
  - {Submit: "sbatch -C 'knl&(flat|cache)'", Expect: {Refused: only be joined by AND}}
  - {Submit: "sbatch -C knl,flat,cache", Expect: {Refused: you asked for cache and flat}}
  - {Submit: "sbatch -C knl,snc4", Expect: {Refused: do not support the NUMA mode snc4}}
  - {Submit: "sbatch -C knl,hemi,a2a", Expect: {Refused: one NUMA mode}}
  - {Submit: sbatch -C flat, Expect: {Refused: ask for knl with --constraint}}
  - {Submit: "sbatch -C knl --prefer='flat|cache'", Expect: {Refused: out of --prefer}}
  - {Submit: "sbatch -C knl --prefer=flat,cache", Expect: {Refused: one MCDRAM mode}}
  - {Submit: "sbatch -C knl --prefer=quad,a2a", Expect: {Refused: one NUMA mode}}
  - {Submit: sbatch -C knl --prefer=snc4, Expect: {Refused: do not support}}
  - {Submit: "sbatch -C haswell --prefer=knl,flat", Expect: {RefusedBy: modes/knl/prefer}}

  # Who may cause a reboot.
  - {Submit: "sbatch -C knl,quad,cache", User: bob}
  - {Submit: "sbatch -C knl,flat", User: bob, Expect: {RefusedBy: modes/knl/may-reboot}}
  - {Submit: sbatch -C knl --prefer=flat, User: bob, Expect: {RefusedBy: modes/knl/may-reboot}}

  - Name: a job follows its modes, and cannot take them to another account
    Submit: sbatch -C knl
    Updates:
      - {Update: "Features=knl,a2a", Expect: {Job: {Features: "knl,a2a&cache", Partition: knl_reboot}}}
      - {Update: Partition=knl, Expect: {Job: {Partition: knl_reboot}}}
      - {Update: Account=m2, Expect: {RefusedBy: modes/knl/may-reboot}}
      - {Update: Features=knl, Expect: {Job: {Partition: knl}}}
      - {Update: Features=haswell, Expect: {Job: {Features: haswell, Partition: regular}}}
