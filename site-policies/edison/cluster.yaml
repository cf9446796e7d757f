# The facts of the cluster that policy.yaml is tested on.
version: 1
name: edison
partitions:
  debug: {Default: true, MaxTime: 30, DefaultTime: 10, CpusPerNode: 48}
  regular: {MaxTime: 4-0, DefaultTime: 10, CpusPerNode: 48}
qos:
  normal: {}
  debug: {MaxWall: 30, MaxNodes: 512}
  regular_0: {}
  regular_1: {}
  premium: {}
accounts:
  root: {}
  m1: {Parent: root}
  m2: {Parent: root}
  m90: {Parent: root}
  m91: {Parent: root}
users:
  alice: {Uid: 5001, Groups: [hpc], DefaultAccount: m1, DefaultQos: normal, Associations: [{Account: m1}, {Account: m2}]}
  bob: {Uid: 5002, Groups: [hpc], DefaultAccount: m2, DefaultQos: normal, Associations: [{Account: m2}]}
