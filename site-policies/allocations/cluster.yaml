# The facts of the cluster that policy.yaml is tested on.
version: 1
name: allocations
enforce: [limits, qos, safe]
partitions:
  batch: {Default: true, MaxTime: 7-0, DefaultTime: 60, CpusPerNode: 64}
  gpu: {MaxTime: 2-0, DefaultTime: 60, CpusPerNode: 32, Qos: gpu}
qos:
  normal: {MaxWall: 2-0, MaxNodes: 32}
  express: {MaxWall: 120, MaxCpus: 128, UsageFactor: 3}
  scavenger: {MaxWall: 240, UsageFactor: 0}
  staff: {}
  gpu: {Limits: {MaxTRESPerUser: {gres/gpu: 8}}}
accounts:
  root: {Qos: [express, normal, scavenger]}
  science: {Parent: root, Allocation: {cpu: {Limit: 6000000, Used: 1500000}}}
  climate: {Parent: science, Allocation: {cpu: {Limit: 600000, Used: 540000}}}
  genomes: {Parent: science, Allocation: {cpu: {Limit: 300000, Used: 300420}}}
users:
  alice:
    DefaultAccount: climate
    DefaultQos: normal
    Associations: [{Account: climate, FairShare: 0.25}, {Account: genomes, FairShare: 0.1}]
  bob:
    DefaultAccount: climate
    DefaultQos: normal
    Associations: [{Account: climate, FairShare: 0.249999, Allocation: {cpu: {Limit: 6000, Used: 1000}}}]
  carol:
    DefaultAccount: climate
    DefaultQos: normal
    Coordinates: [science]
    Associations: [{Account: climate, FairShare: 0.05}]
