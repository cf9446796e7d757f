# The facts of the cluster that policy.yaml is tested on.
version: 1
name: strict-ratios
partitions:
  cpu: {Default: true, MaxTime: 14-0, DefaultTime: 30, CpusPerNode: 192}
  bigmem: {MaxTime: 14-0, DefaultTime: 30, CpusPerNode: 192}
  train: {MaxTime: 14-0, DefaultTime: 30, CpusPerNode: 112}
  infer: {MaxTime: 14-0, DefaultTime: 30, CpusPerNode: 128}
users:
  alice: {Uid: 5001, Groups: [hpc], DefaultAccount: lab}
  root: {Uid: 0, Groups: [root], DefaultAccount: root, Admin: true}
reservations:
  # 2030-01-20, 08:00 to 20:00 UTC.
  upgrade: {Start: 1895126400, End: 1895169600, Maintenance: true}
