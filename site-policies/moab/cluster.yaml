# The facts of the cluster that policy.yaml is tested on.
version: 1
name: moab
partitions:
  batch: {Default: true, MaxTime: 7-0, DefaultTime: 60, CpusPerNode: 64}
  express: {MaxTime: 4h, DefaultTime: 10, CpusPerNode: 64}
qos: {normal: {}, hi: {}, med: {}, low: {}, special: {}, prsv: {}}
accounts:
  centre: {Parent: root}
  proja: {Parent: centre}
  ajax: {Parent: centre}
users:
  alice: {Uid: 5001, DefaultAccount: ajax, DefaultQos: med}
  bob: {Uid: 5002, DefaultAccount: ajax, DefaultQos: med}
  root: {Uid: 0, DefaultAccount: root, DefaultQos: normal, Admin: true}
