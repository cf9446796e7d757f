version: 1
cluster: cluster.yaml
defaults: {User: alice}

tests:
  - {Submit: sbatch -p gpu, Expect: {Queue: cpu, Job: {Partition: cpu}}}

  # Types and shards.
  - {Submit: sbatch --gres=gpu:2, Expect: {Queue: gpu, Job: {GpuType: a100, Partition: gpu}}}
  - {Submit: sbatch -n 2 --gpus-per-task=h100:1, Expect: {Job: {GpuType: h100}}}
  - {Submit: sbatch --gres=gpu:l4:1, Expect: {RefusedBy: gpu}}
  - {Submit: sbatch --gres=shard:4, Expect: {Queue: shards, Job: {Partition: shared}}}
  - {Submit: sbatch --gres=shard:5, Expect: {Refused: at most 4 GPU shards}}
  - {Submit: sbatch --gres=shard:1 -N 2, Expect: {RefusedBy: shards}}
  - {Submit: sbatch --gres=shard:1 --exclusive, Expect: {RefusedBy: shards}}

  # Arrays.
  - {Submit: sbatch -a 1-1000, Expect: {Job: {ArrayThrottle: 100}}}
  - {Submit: sbatch -a 1-1000%20, Expect: {Job: {ArrayThrottle: 20}}}
  - {Submit: sbatch -a 0-1000, Expect: {Refused: at most 1000 array tasks}}
  - Name: the limit on a GPU array cannot be lifted
    Submit: sbatch -a 1-50 --gres=gpu:1
    Expect: {Job: {ArrayThrottle: 8}}
    Updates: [{Update: ArrayTaskThrottle=0, Expect: {Job: {ArrayThrottle: 8}}}]

  # Counts. The figures are of the other jobs.
  - {Submit: salloc, Counts: {interactive: 1}}
  - {Submit: salloc, Counts: {interactive: 2}, Expect: {RefusedBy: interactive}}
  - {Submit: salloc -t 9:00:00, Expect: {RefusedBy: interactive}}
  - {Submit: sbatch -a 1-50 --gres=gpu:1, Counts: {waiting-gpu: 151}, Expect: {RefusedBy: gpu-queue-length}}
  - Name: a job cannot join a full GPU queue later
    Submit: sbatch
    Counts: {waiting-gpu: 200}
    Updates: [{Update: Gres=gpu:1, Expect: {RefusedBy: gpu-queue-length}}]
  - {Submit: sbatch, Counts: {recent: 1200}, Expect: {RefusedBy: submission-rate}}

  # The bank.
  - {Submit: sbatch --gres=gpu:1, User: bob, Expect: {Refused: project proteins has no GPU hours left}}
  - {Submit: sbatch --gres=gpu:1 -A newcomers, Expect: {RefusedBy: gpu-bank}}
  - {Submit: sbatch, User: bob}

  # Large jobs.
  - {Submit: sbatch -N 4 --gres=gpu:4, Expect: {Job: {Hold: None}}}
  - Name: only an operator releases a large job
    Submit: sbatch -N 5 --gres=gpu:4
    Expect: {Job: {Hold: true}, Warned: held for approval}
    Updates:
      - {Update: release, Expect: {RefusedBy: approval}}
      - {Update: release, Actor: oper}
  - {Submit: sbatch -N 12 --gres=gpu:4, User: carol, Expect: {Refused: at most 32 GPUs}}
  - {Submit: sbatch -N 12 --gres=gpu:4, Now: "2040-01-14 23:59", Expect: {Job: {Hold: true}}}
  - {Submit: sbatch -N 12 --gres=gpu:4, Now: 2040-01-15, Expect: {RefusedBy: gpu-size}}
