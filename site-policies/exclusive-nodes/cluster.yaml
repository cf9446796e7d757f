# The facts of the cluster that policy.yaml is tested on.
version: 1
name: exclusive-nodes
partitions:
  cpu: {Default: true, MaxTime: 4-0, DefaultTime: 60, CpusPerNode: 128}
  bigmem: {MaxTime: 4-0, DefaultTime: 60, CpusPerNode: 128}
  gpu: {MaxTime: 4-0, DefaultTime: 60, CpusPerNode: 128}
  serial: {MaxTime: 4-0, DefaultTime: 60, CpusPerNode: 128}
  maint: {MaxTime: 4-0, DefaultTime: 60, CpusPerNode: 128}
qos:
  normal: {MaxWall: 1-0}
  short: {MaxWall: 20}
  long: {MaxWall: 4-0}
  reservation: {MaxWall: 4-0}
users:
  alice: {Uid: 5001, Groups: [hpc], DefaultAccount: lab, DefaultQos: normal}
  root: {Uid: 0, Groups: [root], DefaultAccount: root, Admin: true}
