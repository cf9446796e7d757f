# The facts of the cluster that policy.yaml is tested on.
version: 1
name: tarn
partitions:
  debug: {Default: true, MaxTime: 30, DefaultTime: 10}
  regular: {MaxTime: 2-0, DefaultTime: 10}
users:
  alice: {Uid: 5001, Groups: [hpc], DefaultAccount: m1}
licenses:
  SCRATCH: {Count: 1000000}
  project: {Count: 1000000}
  matlab: {Count: 16}
