# The facts of the cluster that policy.yaml is tested on.
version: 1
name: buffered
partitions:
  debug: {Default: true, MaxTime: 30, DefaultTime: 10, CpusPerNode: 64}
qos:
  normal: {}
  debug: {}
accounts:
  m1: {}
  m2: {}
users:
  alice: {DefaultAccount: m1, DefaultQos: normal, Associations: [{Account: m1}, {Account: m2}]}
  bob: {DefaultAccount: m2, DefaultQos: normal, Associations: [{Account: m2}]}
