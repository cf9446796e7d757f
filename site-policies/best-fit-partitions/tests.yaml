version: 1
cluster: cluster.yaml
defaults: {User: alice}

tests:
  - Name: a bare job gets the defaults
    Submit: sbatch job.sh
    Expect:
      Queue: cpu48
      Job:
        Partition: [small, spill2, spill0]
        TimeLimit: 60
        Nodes: 1
        TasksPerNode: 1
        CpusPerTask: 1
        Memory: 2G
        Requeue: false
        ThreadsPerCore: 1
      Warned: false

  - Submit: sbatch -n 4 --mem-per-cpu=1G --requeue --threads-per-core=2
    Expect: {Job: {TasksPerNode: None, Memory: None, Requeue: true, ThreadsPerCore: 2}}
  - {Submit: sbatch, User: mallory, Expect: {RefusedBy: blocked-users}}
  - {Submit: sbatch -t 8-0, User: root, Expect: {Refused: no queue takes this job}}

  - Name: only root updates a job, but its owner may hold it
    Submit: sbatch job.sh
    Updates:
      - {Update: Comment=x, Expect: {RefusedBy: only-root-updates}}
      - {Update: TimeLimit=30, Actor: oper, Expect: {RefusedBy: only-root-updates}}
      - {Update: Priority=0}
      - {Update: release}
      - {Update: Priority=0 Partition=large, Expect: {RefusedBy: only-root-updates}}
      - {Update: TimeLimit=9-0, Actor: root, Expect: {Job: {TimeLimit: 9-0, Qos: cpu48}}}

  # Without GPUs.
  - {Submit: sbatch -c 4 --mem=64G, Expect: {Job: {Partition: [large, medium, small, spill2, spill0]}}}
  - {Submit: salloc -c 4 --mem=64G, Expect: {Job: {Partition: [small, medium, spill2, spill1, spill0, large]}}}
  - {Submit: sbatch -c 4 --mem=65537 -t 241, Expect: {Job: {Partition: [large, medium]}}}
  - {Submit: sbatch -c 4 --mem=40959 -t 241, Expect: {Job: {Partition: [medium, small]}}}
  - {Submit: sbatch -c 8 --mem-per-cpu=4G -t 241, Expect: {Job: {Partition: [medium, small]}}}
  - {Submit: sbatch -c 8 --mem-per-cpu=4095 -t 241, Expect: {Job: {Partition: small}}}
  - {Submit: sbatch --mem=121G, Expect: {Job: {Partition: [large, spill0]}}}
  - {Submit: salloc --mem=61G, Expect: {Job: {Partition: [medium, spill2, spill0, large]}}}
  - {Submit: sbatch -N 2 -n 42, Expect: {Job: {Partition: [small, spill2]}}}
  - {Submit: sbatch -N 1-21, Expect: {Job: {Partition: small}}}
  - {Submit: sbatch -c 64, Expect: {Job: {Partition: spill2}}}
  - {Submit: sbatch -c 96 --mem=3014G, Expect: {Job: {Partition: large}}}
  - {Submit: sbatch -c 97 --mem=1000G, Expect: {Refused: no partition has room}}
  - {Submit: sbatch -N 525, Expect: {Refused: no partition has room}}
  - {Submit: sbatch --mem=0, Expect: {Refused: no partition has room}}

  # Whole 48-core nodes.
  - {Submit: sbatch -c 48 --mem=180G, Expect: {Job: {Partition: small}}}
  - {Submit: sbatch -c 48 --mem=181G, Expect: {Job: {Partition: medium}}}
  - {Submit: salloc --ntasks-per-node=48 --mem=300G, Expect: {Job: {Partition: medium}}}
  - {Submit: sbatch -c 48 --mem=301G, Expect: {Job: {Partition: [medium, spill2]}}}
  - {Submit: sbatch -c 48 --mem=181G -t 241, Expect: {Refused: no partition has room}}
  - {Submit: sbatch -c 48 -p spill2, Expect: {Job: {Partition: spill2}}}

  # With GPUs.
  - {Submit: sbatch --gres=gpu, Expect: {Job: {Partition: [tr, tv, ta2, ta1, oldv], ThreadsPerCore: None}}}
  - {Submit: sbatch --gpus-per-node=1 -c 11, Expect: {Job: {Partition: [tr, tv, ta2, ta1]}}}
  - {Submit: sbatch --gpus=1 --mem-per-gpu=201G, Expect: {Job: {Partition: [ta2, ta1]}}}
  - {Submit: sbatch --gpus=tv:4 -N 2 -c 12 --mem=300G, Expect: {Job: {Partition: [tv, oldv]}}}
  - {Submit: sbatch --gres=gpu:tr:3 -c 44 --mem=350G, Expect: {Job: {Partition: tr}}}
  - {Submit: sbatch --gres=gpu:4 -c 48, Expect: {Job: {Partition: [tr, tv, ta2, ta1]}}}
  - {Submit: sbatch --gres=gpu:ta:4 -c 64 --mem=500G, Expect: {Job: {Partition: [ta2, ta1]}}}
  - {Submit: sbatch --gres=gpu:tr:3 -c 45, Expect: {Refused: no partition has room}}
  - {Submit: sbatch --gres=gpu:5 -c 8, Expect: {Refused: no partition has room}}
  - {Submit: "sbatch --gres=gpu:tr:1,gpu:tv:1 -c 2", Expect: {Refused: no partition has room}}
  - {Submit: sbatch --gres=gpu:zz:1, Expect: {RefusedBy: gpu-candidates}}
  - {Submit: sbatch --gres=gpu:2 -c 1, Expect: {RefusedBy: gpu-candidates}}

  # Named partitions.
  - {Submit: "sbatch -p spill1,small", Expect: {Job: {Partition: [spill1, small]}}}
  - {Submit: "sbatch -p small,large", Expect: {Refused: does not fit partition large}}
  - {Submit: sbatch -p tr, Expect: {Refused: does not fit partition tr}}
  - {Submit: sbatch -p tr --gres=gpu:tv:1, Expect: {Refused: does not fit partition tr}}
  - {Submit: sbatch -p small --gres=gpu:1, Expect: {Refused: does not fit partition small}}

  # The QOS.
  - {Submit: srun -t 240 -c 48 bash, Expect: {Job: {Qos: interact}}}
  - {Submit: srun -t 241 bash, Expect: {Job: {Qos: cpu48}}}
  - {Submit: salloc -N 7 -c 7, Expect: {Job: {Qos: cpu48}}}
  - {Submit: salloc -N 1-7 -c 7, Expect: {Job: {Qos: cpu48, NodesUpTo: 7}}}
  - {Submit: salloc -N 4 --gres=gpu:1, Expect: {Job: {Qos: interact}}}
  - {Submit: salloc -N 5 --gres=gpu:1, Expect: {Job: {Qos: gpu48}}}
  - {Submit: salloc -q CPU48, Expect: {Job: {Qos: cpu48}}}
  - {Submit: sbatch -t 2880 --gres=gpu:1, Expect: {Job: {Qos: gpu48}, Warned: false}}
  - {Submit: sbatch -t 2881 --gres=gpu:1, Expect: {Job: {Qos: gpu168}, Warned: may wait}}
  - {Submit: sbatch -t 7-0, Expect: {Job: {Qos: cpu168}, Warned: false}}
  - {Submit: sbatch -q cpu168 -t 2880, Expect: {Refused: no queue takes this job}}
  - {Submit: sbatch -q interact, Expect: {Refused: no queue takes this job}}
  - {Submit: sbatch -q normal, Expect: {Refused: no queue takes this job}}
