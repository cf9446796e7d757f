# The facts of the cluster that policy.yaml is tested on. Like the policy, they are a reconstruction.
version: 1
name: cori
select: {SelectType: cons_tres, SelectTypeParameters: CR_Core_Memory, DefMemPerCPU: 100}
partitions:
  debug:
    Default: true
    MaxTime: 30
    DefaultTime: 10
    OverSubscribe: EXCLUSIVE
    Nodes: &compute
      - &knl
        Names: knl[0001-9685]
        CoresPerSocket: 68
        ThreadsPerCore: 4
        Memory: 96000
        Features: [knl, quad, cache]
        Gres: craynetwork:4
      - Names: hsw[0001-2385]
        <<: &haswell
          Sockets: 2
          CoresPerSocket: 16
          ThreadsPerCore: 2
          Memory: 128000
          Features: [haswell, shared]
          Gres: craynetwork:4
  regular: &regular {MaxTime: 2-0, DefaultTime: 10, OverSubscribe: EXCLUSIVE, Nodes: *compute}
  regularx: *regular
  knl: &knl-only {MaxTime: 2-0, DefaultTime: 10, OverSubscribe: EXCLUSIVE, Nodes: [*knl]}
  knl_reboot: *knl-only
  shared: {MaxTime: 2-0, DefaultTime: 10, MaxNodes: 1, Nodes: [{Names: "hsw[0001-0060]", <<: *haswell}]}
  resv: {Nodes: *compute}
  resv_shared: {Nodes: *compute}
  gpu:
    MaxTime: "4:00:00"
    Nodes:
      - Names: gpu[01-18]
        Sockets: 2
        CoresPerSocket: 20
        ThreadsPerCore: 2
        Memory: 384000
        Features: [gpu]
        Gres: gpu:v100:8,craynetwork:4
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
