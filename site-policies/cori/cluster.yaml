# The facts of the cluster that policy.yaml is tested on. Like the policy, they are a reconstruction.
version: 1
name: cori
partitions:
  debug: {Default: true, MaxTime: 30, DefaultTime: 10, CpusPerNode: 272}
  regular: {MaxTime: 2-0, DefaultTime: 10, CpusPerNode: 272}
  regularx: {MaxTime: 2-0, DefaultTime: 10, CpusPerNode: 272}
  knl: {MaxTime: 2-0, DefaultTime: 10, CpusPerNode: 272}
  knl_reboot: {MaxTime: 2-0, DefaultTime: 10, CpusPerNode: 272}
  shared: {MaxTime: 2-0, DefaultTime: 10, CpusPerNode: 64}
  resv: {CpusPerNode: 272}
  resv_shared: {CpusPerNode: 272}
  gpu: {MaxTime: "4:00:00", CpusPerNode: 80}
qos:
  # Slurm's own default, in which no job runs. The 44 execution QOS follow.
  normal: {}
  debug: {MaxWall: 30, MaxNodes: 512}
  debug_knl: {MaxWall: 30, MaxNodes: 512}
  regular_0: {}
  regular_1: {}
  regular_knl_0: {}
  regular_knl_1: {}
  premium: {}
  shared: {}
  resv: {}
  resv_shared: {}
  interactive_haswell: {}
  interactive_knl: {}
  gpu_a: {}
  gpu_b: {}
  flex: {}
  low_haswell: {}
  low_knl: {}
  overrun_a_haswell: {}
  overrun_a_knl: {}
  overrun_b_haswell: {}
  overrun_b_knl: {}
  realtime_m3: {}
  realtime_m4: {}
  realtime_m5: {}
  realtime_m6: {}
  special_m1: {}
  special_m3: {}
  special_m4: {}
  special_m5: {}
  special_m6: {}
  special_m7: {}
  special_m8: {}
  special_m9: {}
  special_m10: {}
  special_m11: {}
  special_m12: {}
  special_m13: {}
  special_m14: {}
  special_m15: {}
  special_m16: {}
  special_m17: {}
  special_resgroup1: {}
  special_resgroup2: {}
  special_resgroup3: {}
accounts:
  root: {}
  fundinga: {Parent: root}
  physics: {Parent: fundinga}
  chemistry: {Parent: fundinga}
  fundingb: {Parent: root}
  m1: {Parent: physics}
  m2: {Parent: fundingb}
  m3: {Parent: physics}
  m4: {Parent: chemistry}
  m5: {Parent: fundingb}
  m6: {Parent: physics}
  m7: {Parent: chemistry}
  m8: {Parent: fundingb}
  m9: {Parent: physics}
  m10: {Parent: chemistry}
  m11: {Parent: fundingb}
  m12: {Parent: physics}
  m13: {Parent: chemistry}
  m14: {Parent: fundingb}
  m15: {Parent: physics}
  m16: {Parent: chemistry}
  m17: {Parent: fundingb}
  resgroup1: {Parent: physics}
  resgroup2: {Parent: chemistry}
  resgroup3: {Parent: fundingb}
users:
  alice:
    Uid: 5001
    Groups: [hpc]
    DefaultAccount: m1
    DefaultQos: normal
    Associations: [{Account: m1}, {Account: m2}, {Account: m3}, {Account: resgroup1}]
  bob: {Uid: 5002, Groups: [hpc], DefaultAccount: m2, DefaultQos: normal, Associations: [{Account: m2}]}
  oper: {Uid: 5003, Groups: [hpc], DefaultAccount: m2, DefaultQos: normal, Admin: true, Associations: [{Account: m2}]}
  root: {Uid: 0, Groups: [root], DefaultAccount: root, DefaultQos: normal, Admin: true}
