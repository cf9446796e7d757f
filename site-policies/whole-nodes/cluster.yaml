# The facts of the cluster that policy.yaml is tested on.
version: 1
name: whole-nodes
partitions:
  c24: {Default: true, MaxTime: 2-0, CpusPerNode: 24}
  c24_test: {MaxTime: 30, CpusPerNode: 24}
  fat32_4t: {MaxTime: 2-0, CpusPerNode: 32}
  c40: {MaxTime: 2-0, CpusPerNode: 40}
  c56: {MaxTime: 2-0, CpusPerNode: 56}
  c96: {MaxTime: 2-0, CpusPerNode: 96}
  ga: {MaxTime: 2-0, CpusPerNode: 80}
  gb: {MaxTime: 2-0, CpusPerNode: 128}
  gc: {MaxTime: 2-0, CpusPerNode: 96}
  c40_new: {CpusPerNode: 40}
  other: {MaxTime: 2-0, CpusPerNode: 8}
users:
  alice: {Uid: 5001, Groups: [hpc], DefaultAccount: lab}
  oper: {Uid: 5002, Groups: [hpc], DefaultAccount: lab, Admin: true}
  root: {Uid: 0, Groups: [root], DefaultAccount: root, Admin: true}
