# The facts of the cluster that policy.yaml is tested on.
version: 1
name: best-fit-partitions
partitions:
  small: {Default: true, MaxTime: 7-0, CpusPerNode: 48}
  medium: {MaxTime: 7-0, CpusPerNode: 48}
  large: {MaxTime: 7-0, CpusPerNode: 96}
  spill2: {MaxTime: 4:00:00, CpusPerNode: 64}
  spill1: {MaxTime: 4:00:00, CpusPerNode: 16}
  spill0: {MaxTime: 4:00:00, CpusPerNode: 20}
  tr: {MaxTime: 7-0, CpusPerNode: 48}
  tv: {MaxTime: 7-0, CpusPerNode: 48}
  ta2: {MaxTime: 7-0, CpusPerNode: 64}
  ta1: {MaxTime: 7-0, CpusPerNode: 64}
  oldv: {MaxTime: 7-0, CpusPerNode: 20}
qos:
  interact: {MaxWall: 4:00:00}
  cpu48: {MaxWall: 2-0}
  gpu48: {MaxWall: 2-0}
  cpu168: {MaxWall: 7-0}
  gpu168: {MaxWall: 7-0}
users:
  alice: {Uid: 5001, Groups: [hpc], DefaultAccount: lab}
  mallory: {Uid: 5003, Groups: [hpc], DefaultAccount: lab}
  oper: {Uid: 5002, Groups: [hpc], DefaultAccount: lab, Admin: true}
  root: {Uid: 0, Groups: [root], DefaultAccount: root, Admin: true}
