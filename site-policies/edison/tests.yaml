version: 1
cluster: cluster.yaml
defaults: {User: alice}

tests:
  - {Submit: sbatch -A m90, Expect: {RefusedBy: closed-projects}}
  - {Submit: sbatch -q regular -C knl, Expect: {RefusedBy: only-ivybridge}}
  - {Submit: sbatch --gpus=1, Expect: {RefusedBy: only-ivybridge}}
  - {Submit: sbatch -q shared, Expect: {Refused: no queue takes this job}}

  - {Submit: sbatch, Expect: {Queue: debug, Job: {Qos: debug, Partition: debug}}}
  - {Submit: sbatch -q debug -N 513, Expect: {RefusedBy: debug}}
  - {Submit: sbatch -t 31, Expect: {RefusedBy: debug-time}}

  - {Submit: sbatch -q regular -N 682 -t 4-0 -C ivybridge, Expect: {Queue: regular, Job: {Qos: regular_1}}}
  - {Submit: sbatch -q regular -N 683, Expect: {Queue: regular_large, Job: {Qos: regular_0}}}
  - {Submit: sbatch -q regular -N 5604, Expect: {RefusedBy: regular_large}}
  - {Submit: sbatch -q regular -t 5-0, Expect: {RefusedBy: longest-time}}

  - {Submit: sbatch -q premium -N 2048, Expect: {Queue: premium}}
  - {Submit: sbatch -q premium -N 2049, Expect: {RefusedBy: premium}}

  - Name: a shared rule holds on updates too
    Submit: sbatch -q regular
    Updates:
      - {Update: Account=m91, Expect: {RefusedBy: closed-projects}}
      - {Update: NumNodes=700, Expect: {Queue: regular_large}}
