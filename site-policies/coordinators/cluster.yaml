# The facts of the cluster that policy.yaml is tested on.
version: 1
name: coordinators
enforce: [limits, qos]
partitions:
  standard: {Default: true, MaxTime: 7-0, DefaultTime: 60, CpusPerNode: 40}
qos:
  normal: {}
  testfac1: {MaxWall: 3-0, MaxNodes: 16, Flags: [DenyOnLimit]}
accounts:
  services: {Parent: root}
  faculty: {Parent: root}
  departments: {Parent: faculty}
  testfac1: {Parent: faculty, Qos: [testfac1]}
users:
  testuser1:
    Uid: 5001
    DefaultAccount: testfac1
    DefaultQos: testfac1
    Associations: [{Account: testfac1, DefaultQos: testfac1}]
  root: {Uid: 0, DefaultAccount: root, DefaultQos: normal, Admin: true}
