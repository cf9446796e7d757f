# The facts of the cluster that policy.yaml is tested on.
version: 1
name: containers
partitions:
  batch: {Default: true, MaxTime: 2-0, DefaultTime: 60, CpusPerNode: 64}
  services: {MaxTime: 30-0, DefaultTime: 1-0, CpusPerNode: 16}
users:
  alice: {Groups: [hpc]}
  bob: {Groups: [hpc, profilers]}
