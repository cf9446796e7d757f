version: 1
cluster: cluster.yaml
defaults: {User: alice}

tests:
  - {Submit: sbatch -A lab, Expect: {RefusedBy: name-a-partition}}
  - {Submit: sbatch -p cpu, Expect: {RefusedBy: name-an-account}}
  - {Submit: sbatch -p cpu, User: root, Expect: {RefusedBy: name-an-account}}
  - {Submit: sbatch -A lab -p cpu --mem=0, Expect: {RefusedBy: all-memory}}
  - {Submit: sbatch -A HEP-A -p cpu --mem=0, Expect: {Job: {Memory: all}}}
  - {Submit: sbatch -A hep-b -p cpu --mem=0, Expect: {RefusedBy: all-memory}}
  - {Submit: sbatch -A lab -p cpu --gpus=a100:1, Expect: {RefusedBy: gpus-are-asked-per-node}}

  - Name: updates are not checked
    Submit: sbatch -A lab -p cpu -n 8
    Expect: {Job: {TimeLimit: 30, GresPerJob: prio_cpu:8}, Warned: false}
    Updates:
      - {Update: Partition=train, Expect: {Job: {Partition: train}}}

  # cpu and bigmem.
  - {Submit: sbatch -A lab -p cpu -t 90, Expect: {Job: {GresPerJob: prio_cpu:1, TimeLimit: 90}}}
  - {Submit: sbatch -A lab -p cpu -N 2 --ntasks-per-node=3 -c 4, Expect: {Job: {GresPerJob: prio_cpu:24}}}
  - {Submit: sbatch -A lab -p cpu -q standby, Expect: {Job: {GresPerJob: None}}}
  - {Submit: sbatch -A lab -p cpu -q Preemptible, Expect: {Job: {GresPerJob: None}}}
  - {Submit: sbatch -A lab -p bigmem -n 24 -c 4, Expect: {Job: {GresPerJob: None}}}
  - {Submit: "sbatch -A lab -p bigmem,cpu -n 96", Expect: {Job: {GresPerJob: prio_cpu:96}}}
  - {Submit: "sbatch -A lab -p cpu,bigmem -n 19 -c 5", Expect: {RefusedBy: bigmem-is-big}}

  # train.
  - {Submit: sbatch -A lab -p train -n 14, Expect: {RefusedBy: gpu-partitions-need-gpus}}
  - {Submit: sbatch -A lab -p train --gres=gpu -n 14 --mem=128800}
  - {Submit: sbatch -A lab -p train --gres=gpu:h100:8 -N 2 -n 16 -c 14 --mem-per-cpu=9200}
  - {Submit: sbatch -A lab -p train --gpus-per-node=2 --cpus-per-gpu=14 --mem-per-gpu=128800}
  - {Submit: sbatch -A lab -p train --gpus-per-task=1 -n 3 -c 14}
  - {Submit: sbatch -A lab -p train --gres=gpu:1 -N 2 -n 14, Expect: {RefusedBy: train-ratios}}
  - {Submit: sbatch -A lab -p train --gres=gpu:1 -n 15, Expect: {RefusedBy: train-ratios}}
  - {Submit: sbatch -A lab -p train --gres=gpu:1 -n 14 --mem-per-cpu=9201, Expect: {RefusedBy: train-ratios}}
  - {Submit: sbatch -A lab -p train --gres=gpu:1 -n 14 --mem-per-gpu=128801, Expect: {RefusedBy: train-ratios}}
  - {Submit: sbatch -A lab -p train --gres=gpu:1 -n 14 --mem=128801, Expect: {RefusedBy: train-ratios}}
  - {Submit: sbatch -A hep -p train --gres=gpu:1 -n 14 --mem=0, Expect: {RefusedBy: train-ratios}}
  - {Submit: sbatch -A lab -p train --gres=gpu:1 -n 14 --mincpus=15, Expect: {RefusedBy: train-ratios}}

  # infer.
  - {Submit: sbatch -A lab -p infer --gres=gpu:1 -n 64 --mem=192000}
  - {Submit: sbatch -A lab -p infer --gres=gpu:1 -n 64 --mem=191999, Expect: {RefusedBy: infer-ratios}}
  - {Submit: sbatch -A lab -p infer --gres=gpu:1 -n 64 --mem-per-cpu=3001, Expect: {RefusedBy: infer-ratios}}
  - {Submit: sbatch -A lab -p infer --gres=gpu:1 -n 64 --mem-per-gpu=192001, Expect: {RefusedBy: infer-ratios}}
  - {Submit: "sbatch -A lab -p train,infer --gres=gpu:1 -n 14", Expect: {RefusedBy: infer-ratios}}
  - {Submit: sbatch -A lab -p infer --gres=gpu:1 -n 64 --mincpus=65, Expect: {RefusedBy: infer-ratios}}

  # Maintenance is from 08:00 to 20:00.
  - {Now: "2030-01-20T06:00Z", Submit: sbatch -A lab -p cpu -t 120, Expect: {Warned: false}}
  - {Now: "2030-01-20T06:00Z", Submit: sbatch -A lab -p cpu -t 121, Expect: {Warned: --time=120 would fit}}
  - {Now: "2030-01-20T06:00Z", Submit: sbatch -A lab -p cpu -t 0, Expect: {Warned: --time=120 would fit}}
  - {Now: "2030-01-20T07:45Z", Submit: sbatch -A lab -p cpu, Expect: {Warned: would fit}}
  - {Now: "2030-01-20T08:00Z", Submit: sbatch -A lab -p cpu, Expect: {Warned: is in maintenance}}
  - {Now: "2030-01-20T20:00Z", Submit: sbatch -A lab -p cpu -t 0, Expect: {Warned: false}}
