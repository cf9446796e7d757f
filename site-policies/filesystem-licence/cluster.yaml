# The facts of the cluster that policy.yaml is tested on.
version: 1
name: filesystem-licence
partitions:
  batch: {Default: true, MaxTime: 7-0}
  gpu: {MaxTime: 7-0}
  guest: {MaxTime: 7-0}
  course: {MaxTime: 1-0}
users:
  alice: {Uid: 5001, Groups: [hpc], DefaultAccount: lab}
  carol: {Uid: 5004, Groups: [hpc], DefaultAccount: course}
  root: {Uid: 0, Groups: [root], DefaultAccount: root, Admin: true}
licenses:
  shared: {Count: 100000}
  matlab: {Count: 20}
