# The facts of the cluster that policy.yaml is tested on.
version: 1
name: nesi
enforce: [associations, limits, qos]
partitions:
  large: {Default: true, MaxTime: 3-0, DefaultTime: 60, CpusPerNode: 72}
qos:
  normal: {}
  debug: {MaxWall: 15, MaxNodes: 2, Flags: [DenyOnLimit]}
accounts:
  proposal: {Parent: root}
  postgraduate: {Parent: root}
  collaborator: {Parent: root}
  merit: {Parent: root}
  commercial: {Parent: root}
  trial01: {Parent: proposal}
  thesis02: {Parent: postgraduate}
  uni03: {Parent: collaborator}
  climate04: {Parent: merit}
  firm05: {Parent: commercial}
users:
  alice: {Uid: 5001, DefaultAccount: climate04, DefaultQos: normal}
  bob: {Uid: 5002, DefaultAccount: thesis02, DefaultQos: normal}
  root: {Uid: 0, DefaultAccount: root, DefaultQos: normal, Admin: true}
