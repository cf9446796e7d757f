# The facts of the cluster that policy.yaml is tested on.
version: 1
name: node-modes
release: 24.11
partitions:
  regular: {Default: true, MaxTime: 2-0, DefaultTime: 10, CpusPerNode: 64}
  knl: {MaxTime: 2-0, DefaultTime: 10, CpusPerNode: 272}
  knl_reboot: {MaxTime: 2-0, DefaultTime: 10, CpusPerNode: 272}
users:
  alice: {Uid: 5001, Groups: [hpc], DefaultAccount: m1}
  bob: {Uid: 5002, Groups: [hpc], DefaultAccount: m2}
  root: {Uid: 0, Groups: [root], DefaultAccount: root, Admin: true}
