version: 1
cluster: cluster.yaml
defaults: {User: alice}

tests:
  - {Submit: sbatch -J MAINT --mem=0, User: root, Expect: {Job: {Nodes: None, Tasks: None}, Warned: false}}
  - {Submit: sbatch -p c24 -J MAINT, User: oper, Expect: {RefusedBy: reserved-name}}
  - {Submit: sbatch -p c24 -J maint}

  # Arguments.
  - {Submit: sbatch -p c24 job.sh 1 2 3 4 5 6 7 8 9 10}
  - {Submit: sbatch -p c24 job.sh 1 2 3 4 5 6 7 8 9 10 11, Expect: {RefusedBy: few-arguments}}
  - Name: arguments of 1021 and 1 characters
    Submit: sbatch -p c24 job.sh xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx y
  - Name: arguments of 1021 and 2 characters
    Submit: sbatch -p c24 job.sh xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx yy
    Expect: {RefusedBy: few-arguments}

  # Families.
  - {Submit: sbatch -N 1 -n 1, Expect: {RefusedBy: known-family}}
  - {Submit: "sbatch -p c24,other -N 1 -n 1", Expect: {RefusedBy: known-family}}

  # Interactive jobs.
  - {Submit: salloc -p c24 -N 1 -n 1, Expect: {Job: {TimeLimit: 240}, Warned: at most 4 hours}}
  - {Submit: salloc -p c24 -N 1 -n 1 -t 239, Expect: {Job: {TimeLimit: 239}, Warned: at most 4 hours}}
  - {Submit: salloc -p c40_new -N 1 -n 40 -t 0, Expect: {Job: {TimeLimit: 240}}}
  - {Submit: salloc -p c24_test -N 1 -n 1, Expect: {Job: {TimeLimit: 30}}}
  - {Submit: "srun -p c24,c24_test -N 1 -n 1 -t 60 bash", Expect: {Job: {TimeLimit: 30}}}
  - {Submit: sbatch -p c24 -N 1 -n 1 -t 600, Expect: {Job: {TimeLimit: 600}, Warned: false}}

  # Memory.
  - {Submit: sbatch -p fat32_4t --mem=700000}
  - {Submit: sbatch -p fat32_4t --mem-per-cpu=21875}
  - {Submit: sbatch -p fat32_4t --mem=699999, Expect: {RefusedBy: fat-nodes-are-for-memory}}
  - {Submit: sbatch -p fat32_4t --mem-per-cpu=21874, Expect: {RefusedBy: fat-nodes-are-for-memory}}
  - {Submit: "sbatch -p c24,fat32_4t", Expect: {RefusedBy: fat-nodes-are-for-memory}}
  - {Submit: sbatch -p fat32_4t --mem=0, Expect: {RefusedBy: no-zero-memory}}
  - {Submit: sbatch -p c24 --mem-per-cpu=0, Expect: {RefusedBy: no-zero-memory}}

  # Nodes and tasks.
  - {Submit: sbatch -p c24 -n 4, Expect: {Job: {Nodes: 1, Tasks: 4}, Warned: no --nodes}}
  - {Submit: sbatch -p c24 -N 2 -c 24, Expect: {Job: {Tasks: 2}, Warned: no --ntasks}}
  - {Submit: sbatch -p c24 -N 2 --ntasks-per-node=24, Expect: {Job: {Tasks: 48}, Warned: gets 48}}
  - {Submit: sbatch -p c24 -N 1-2 -n 48}
  - {Submit: sbatch -p c24 -N 1-2 -n 24, Expect: {RefusedBy: fill-c24}}
  - {Submit: sbatch -p fat32_4t --mem=700G -N 2 -n 64}
  - {Submit: sbatch -p fat32_4t --mem=700G -N 2 -n 63, Expect: {RefusedBy: fill-fat32}}
  - {Submit: sbatch -p c40 -N 2 -n 20 -c 4, Expect: {Warned: false}}
  - {Submit: sbatch -p c40 -n 80, Expect: {RefusedBy: fill-c40}}
  - {Submit: "sbatch -p c24,c40_new -n 24", Expect: {Refused: every core of its nodes on c40_new}}
  - {Submit: sbatch -p c56 -n 56}
  - {Submit: "sbatch -p c40,c56 -n 40", Expect: {RefusedBy: fill-c56}}
  - {Submit: sbatch -p c96 -c 96}
  - {Submit: sbatch -p c96 -n 95, Expect: {RefusedBy: fill-c96}}

  # GPUs.
  - {Submit: sbatch -p ga -N 2 --gres=gpu}
  - {Submit: sbatch -p gb --gpus-per-node=a100:2}
  - {Submit: sbatch -p gb --gres=gpu:0, Expect: {RefusedBy: gpu-families-need-gpus}}
  - {Submit: "sbatch -p c24,gc --gpus=1", Expect: {RefusedBy: gpu-families-need-gpus}}

  - Name: what was filled in or cut stays, and only the name and the memory are checked
    Submit: salloc -p c40 -c 40 -t 600
    Updates:
      - {Update: Comment=x, Expect: {Job: {Nodes: 1, Tasks: 1, TimeLimit: 240}, Warned: false}}
      - {Update: CPUsPerTask=2, Expect: {Job: {CpusPerTask: 2}, Warned: false}}
      - {Update: Name=MAINT, Expect: {RefusedBy: reserved-name}}
      - {Update: MinMemoryNode=0, Expect: {RefusedBy: no-zero-memory}}
      - {Update: MinMemoryCPU=0, Expect: {RefusedBy: no-zero-memory}}

  - Name: only root changes a job's shape
    Submit: sbatch -p c24 -N 1 -n 1
    Updates:
      - {Update: Partition=c24, Expect: {RefusedBy: shape-is-fixed}}
      - {Update: NumNodes=1, Expect: {RefusedBy: shape-is-fixed}}
      - {Update: NumTasks=2, Actor: oper, Expect: {RefusedBy: shape-is-fixed}}
      - {Update: Partition=c40, Actor: root, Expect: {Job: {Partition: c40, Tasks: 1}}}
      - {Update: Comment=x, Expect: {Job: {Partition: c40}}}

  # With --overcommit, tasks fill no node.
  - {Submit: sbatch -p c24 -n 24 --overcommit}
  - {Submit: sbatch -p c24 -N 2 -n 48 --overcommit, Expect: {RefusedBy: fill-with-a-core-for-each-task}}
  - {Submit: sbatch -p c40 -n 40 --overcommit, Expect: {RefusedBy: fill-with-a-core-for-each-task}}
