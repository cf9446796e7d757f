version: 1
cluster: cluster.yaml
defaults: {User: alice}

tests:
  - Name: a plain job is left alone
    Submit: sbatch job.sh
    Expect: {Job: {Partition: None, Licenses: None, Account: None}, Warned: false}

  # The licence.
  - {Submit: sbatch -L shared, Expect: {Job: {Licenses: shared}}}
  - {Submit: sbatch -L shared:2, Expect: {RefusedBy: one-licence, Refused: you asked for 2}}
  - {Submit: "sbatch -L shared,matlab,shared", Expect: {RefusedBy: one-licence}}
  - {Submit: sbatch -L shared:2, User: root, Expect: {RefusedBy: one-licence}}
  - {Submit: sbatch -D /shared, Expect: {Job: {Licenses: shared}, Warned: false}}
  - {Submit: sbatch -D /shared/a -L matlab:2, Expect: {Job: {Licenses: [matlab:2, shared]}}}
  - {Submit: sbatch -D /shared/a -L shared:1, Expect: {Job: {Licenses: shared}}}
  - {Submit: sbatch -D /shared/a -L shared:0, Expect: {Job: {Licenses: shared}}}
  - {Submit: sbatch -D /home/../shared/a, Expect: {Job: {Licenses: shared}}}
  - {Submit: sbatch -D /shared/../home, Expect: {Job: {Licenses: None}}}
  - {Submit: sbatch -D /shared2, Expect: {Job: {Licenses: None}}}

  - Name: updates keep the licence right
    Submit: sbatch job.sh
    Updates:
      - {Update: WorkDir=/shared/b, Expect: {Job: {Licenses: shared}}}
      - {Update: Licenses=matlab, Expect: {Job: {Licenses: [matlab, shared]}}}
      - {Update: Licenses=, Expect: {Job: {Licenses: shared}}}
      - {Update: Licenses=shared:2, Actor: root, Expect: {RefusedBy: one-licence}}

  # GPUs.
  - {Submit: sbatch -p gpu --gpus-per-node=v100:1}
  - {Submit: sbatch -p gpu --gres=gpu}
  - {Submit: sbatch -p gpu --gpus=1, Expect: {RefusedBy: gpu-partition-needs-gpus}}
  - {Submit: sbatch -p gpu --gres=gpu:0, Expect: {RefusedBy: gpu-partition-needs-gpus}}
  - {Submit: "sbatch -p batch,gpu", Expect: {RefusedBy: gpu-partition-needs-gpus}}
  - {Submit: sbatch --gres=gpu:v100:2, Expect: {Job: {Partition: gpu}}}
  - {Submit: salloc --gpus-per-node=1, Expect: {Job: {Partition: gpu}}}
  - {Submit: sbatch --gpus=1, Expect: {Job: {Partition: None}}}
  - {Submit: sbatch --gres=gpu:0, Expect: {Job: {Partition: None}}}
  - {Submit: sbatch -p guest --gres=gpu:1, Expect: {Job: {Partition: guest}}}

  - Name: a routed job stays until an update names another partition
    Submit: sbatch --gres=gpu:1
    Updates:
      - {Update: Gres=gpu:2, Expect: {Job: {Partition: gpu}}}
      - {Update: Gres=gpu:0, Expect: {RefusedBy: gpu-partition-needs-gpus}}
      - {Update: Partition=guest, Expect: {Job: {Partition: guest}}}

  - Name: an update is not routed
    Submit: sbatch job.sh
    Updates:
      - {Update: Partition=gpu, Expect: {RefusedBy: gpu-partition-needs-gpus}}
      - {Update: Gres=gpu:1 Account=course, Expect: {Job: {Partition: None}}}

  # The course.
  - {Submit: sbatch -A CoUrSe -p batch, Expect: {Job: {Partition: course}}}
  - {Submit: sbatch --gres=gpu:1, User: carol, Expect: {Job: {Partition: course}}}
  - {Submit: sbatch -A lab, User: carol, Expect: {Job: {Partition: None}}}
  - {Submit: sbatch -A course -p gpu, Expect: {RefusedBy: gpu-partition-needs-gpus}}

  - Name: a course job stays until an update names another partition
    Submit: sbatch -A course -p guest
    Updates:
      - {Update: Account=lab, Expect: {Job: {Partition: course}}}
      - {Update: Partition=batch, Expect: {Job: {Partition: batch}}}
