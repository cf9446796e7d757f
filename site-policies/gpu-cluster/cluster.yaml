# The facts of the cluster that policy.yaml is tested on.
version: 1
name: gpu-cluster
select: {SelectType: cons_tres, SelectTypeParameters: CR_Core_Memory, DefMemPerCPU: 4G}
partitions:
  cpu:
    Default: true
    MaxTime: 7-0
    DefaultTime: 60
    Nodes: [{Names: "c[01-40]", Sockets: 2, CoresPerSocket: 32, Memory: 512G}]
  gpu:
    MaxTime: 2-0
    DefaultTime: 60
    Nodes:
      - {Names: "a[01-12]", Sockets: 2, CoresPerSocket: 32, Memory: 512G, Gres: "gpu:a100:4"}
      - {Names: "h[01-04]", Sockets: 2, CoresPerSocket: 64, Memory: 1024G, Gres: "gpu:h100:8"}
  shared:
    MaxTime: "8:00:00"
    DefaultTime: 60
    Nodes: [{Names: "l[01-02]", Sockets: 2, CoresPerSocket: 16, Memory: 256G, Gres: "gpu:l4:2,shard:16"}]
accounts:
  vision: {}
  proteins: {}
  teaching: {}
  newcomers: {}
users:
  alice: {Uid: 5001, DefaultAccount: vision}
  bob: {Uid: 5002, DefaultAccount: proteins}
  carol: {Uid: 5003, DefaultAccount: teaching}
  oper: {Uid: 5004, DefaultAccount: vision, Admin: true}
