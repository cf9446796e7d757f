# The facts of the cluster that policy.yaml is tested on.
version: 1
name: directory-accounts
partitions:
  compute: {Default: true, MaxTime: 7-0}
  staging: {MaxTime: 7-0}
users:
  alice: {Uid: 5001, Groups: [hpc], DefaultAccount: lab}
  bob: {Uid: 5002, Groups: [hpc], DefaultAccount: lab, DefaultQos: priority}
  root: {Uid: 0, Groups: [root], DefaultAccount: root, Admin: true}
