version: 1
cluster: cluster.yaml
defaults: {User: alice}

tests:
  - Name: a large job moves between queues as it is updated
    Submit: sbatch -q regular -N 8192 -C knl
    Expect: {Queue: regular_knl_large, Job: {Qos: regular_knl_0, Partition: regular, Gres: craynetwork:1}}
    Updates:
      - {Update: NumNodes=1399, Expect: {Queue: regular_knl, Job: {Qos: regular_knl_1}}}
      - {Update: NumNodes=1400, Expect: {Queue: regular_knl_large}}
      - {Update: qos=premium, Expect: {Queue: premium, Job: {Qos: premium, Partition: regular}}}

  # Regular jobs, by QOS and by the old partitions.
  - {Submit: sbatch -q regular -N 5, Expect: {Queue: regular, Job: {Qos: regular_1}, Warned: false}}
  - {Submit: sbatch -q regular -N 5000, Expect: {Queue: regular_large, Job: {Qos: regular_0}}}
  - Name: a range stays on the side of its low end
    Submit: sbatch -q regular -C knl -N 1000-2000
    Expect: {Queue: regular_knl, Job: {Nodes: 1000, NodesUpTo: 1399}}
  - {Submit: sbatch -p regular, Expect: {Queue: regular}}
  - {Submit: sbatch -p regularx -N 1400, Expect: {Queue: regular_large, Job: {Partition: regular}}}
  - {Submit: sbatch -p regular -C knl, Expect: {Queue: regular_knl}}
  - {Submit: sbatch -p regular -C knl -N 1400, Expect: {Queue: regular_knl_large}}
  - {Submit: sbatch -p knl, Expect: {Queue: regular_knl, Job: {Features: knl}}}
  - {Submit: sbatch -p knl -N 1400, Expect: {Queue: regular_knl_large}}
  - {Submit: sbatch -p knl -C haswell, Expect: {RefusedBy: knl-partition-means-knl}}
  - {Submit: sbatch -q regular_0, Expect: {Refused: no queue takes this job}}

  # Debug.
  - {Submit: sbatch, Expect: {Queue: debug, Job: {Qos: debug, Partition: debug}}}
  - {Submit: sbatch -q debug -N 512, Expect: {Queue: debug}}
  - {Submit: sbatch -p debug -N 513, Expect: {RefusedBy: debug}}
  - {Submit: sbatch -N 500 -C knl, Expect: {Queue: debug_knl, Job: {Qos: debug_knl, Partition: debug}}}
  - {Submit: sbatch -q debug -C knl -t 30, Expect: {Queue: debug_knl}}
  - {Submit: sbatch -p debug -C knl -N 513, Expect: {RefusedBy: debug_knl}}

  # Shared.
  - {Submit: sbatch -q shared -c 32, Expect: {Queue: shared, Job: {Features: shared, Gres: craynetwork:0}}}
  - {Submit: sbatch -q shared -c 36, Expect: {Refused: at most 32 CPUs}}
  - {Submit: sbatch -p shared -N 2, Expect: {RefusedBy: shared}}
  - {Submit: sbatch -q shared --exclusive, Expect: {RefusedBy: shared}}
  - {Submit: sbatch -q shared --exclusive=user, Expect: {RefusedBy: shared}}
  - {Submit: sbatch -q shared -c 32 --threads-per-core=1, Expect: {Refused: at most 32 CPUs}}
  - {Submit: sbatch -q shared -c 32 --mem-per-cpu=2000, Expect: {Queue: shared}}
  - {Submit: sbatch -q shared --mem=64001, Expect: {Refused: memory per node}}
  - {Submit: sbatch -q shared --mem=0, Expect: {Refused: memory per node}}
  - Name: one CPU takes a core, and the memory of both its threads
    Submit: sbatch -q shared --mem-per-cpu=40000
    Expect: {Refused: memory per node}
  - {Submit: sbatch -q shared -C knl, Expect: {Refused: only haswell nodes}}

  # Reservations and special QOS.
  - {Submit: sbatch --reservation=r --exclusive -C knl&flat -t 3-0, Expect: {Queue: reservation, Job: {Qos: resv}}}
  - {Submit: sbatch --reservation=r --exclusive, Expect: {RefusedBy: reservation}}
  - {Submit: sbatch --reservation=r -C knl -c 32, Expect: {Queue: reservation_shared, Job: {Features: haswell}}}
  - {Submit: sbatch --reservation=r -c 33, Expect: {RefusedBy: reservation_shared}}
  - {Submit: sbatch --reservation=r --mem=0, Expect: {RefusedBy: reservation_shared}}
  - {Submit: sbatch --reservation=r --exclusive=user, Expect: {RefusedBy: reservation_shared}}
  - {Submit: sbatch --reservation=r -N 2 -n 64, Expect: {Queue: reservation_shared, Job: {TasksPerNode: 32}}}
  - {Submit: sbatch -q special -A resgroup1, Expect: {Queue: special, Job: {Qos: special_resgroup1}}}

  # Interactive.
  - {Submit: salloc -q interactive -C knl -N 64 -t 240, Expect: {Job: {Qos: interactive_knl, Partition: regularx}}}
  - {Submit: salloc -q interactive -C knl -N 65, Expect: {RefusedBy: interactive}}
  - {Submit: salloc -q interactive, Expect: {RefusedBy: interactive}}
  - {Submit: sbatch -q interactive -C knl, Expect: {Refused: not for batch jobs}}

  # GPUs: alice's account is under fundinga, and bob's under fundingb.
  - {Submit: sbatch -q gpu --gpus=64, Expect: {Queue: gpu_a, Job: {Qos: gpu_a, Partition: gpu}}}
  - {Submit: sbatch -p gpu, Expect: {RefusedBy: gpu_a}}
  - {Submit: sbatch -C gpu --gpus=65, Expect: {RefusedBy: gpu_a}}
  - {Submit: sbatch --gres=gpu:1 -C knl, Expect: {RefusedBy: gpu_a}}
  - {User: bob, Submit: sbatch -q gpu --gpus=16, Expect: {Queue: gpu_b, Job: {Qos: gpu_b}}}
  - {User: bob, Submit: sbatch -q gpu --gres=gpu:1 -N 3 --exclusive, Expect: {Refused: all 8 GPUs}}
  - {User: bob, Submit: sbatch -p gpu, Expect: {RefusedBy: gpu_b}}
  - {User: bob, Submit: sbatch -C gpu --gpus=17, Expect: {RefusedBy: gpu_b}}
  - {User: bob, Submit: sbatch --gres=gpu:1 -C knl, Expect: {RefusedBy: gpu_b}}
  - {Submit: sbatch -q regular --gpus=1, Expect: {RefusedBy: gpus-need-the-gpu-queue}}

  # Discounts.
  - {Submit: sbatch -q flex -C knl --time-min=120 -N 256, Expect: {Queue: flex}}
  - {Submit: sbatch -q low -C knl --time-min=60, Expect: {Queue: flex}}
  - {Submit: sbatch -q flex -C haswell --time-min=60, Expect: {RefusedBy: flex}}
  - {Submit: sbatch -q flex -C knl, Expect: {RefusedBy: flex}}
  - {Submit: sbatch -q flex -C knl --time-min=121, Expect: {RefusedBy: flex}}
  - {Submit: sbatch -q flex -C knl --time-min=60 -N 257, Expect: {RefusedBy: flex}}
  - {Submit: sbatch -q low -C haswell, Expect: {Queue: low, Job: {Qos: low_haswell}}}
  - {Submit: sbatch -q low, Expect: {RefusedBy: low}}
  - {User: bob, Submit: sbatch -q low -C haswell, Expect: {Refused: under fundinga}}
  - {Submit: sbatch -q overrun -C knl -N 1024, Expect: {Queue: overrun_a, Job: {Qos: overrun_a_knl}}}
  - {Submit: sbatch -q overrun -C knl -N 1025, Expect: {RefusedBy: overrun_a}}
  - {Submit: sbatch -q scavenger, Expect: {RefusedBy: overrun_a}}
  - {User: bob, Submit: sbatch -q overrun -C haswell -N 256, Expect: {Job: {Qos: overrun_b_haswell}}}
  - {User: bob, Submit: sbatch -q overrun -C haswell -N 257, Expect: {RefusedBy: overrun_b}}
  - {User: bob, Submit: sbatch -q scavenger, Expect: {RefusedBy: overrun_b}}

  # The queues that the extension generates from data/projects.txt.
  - {Submit: sbatch -q realtime -A m3 -N 32, Expect: {Job: {Qos: realtime_m3, Partition: regularx}}}
  - {Submit: sbatch -q lightsource -A m3 -N 33, Expect: {RefusedBy: realtime_m3}}
  - {Submit: sbatch -q realtime_m3, Expect: {Refused: only for account m3}}
  - {Submit: sbatch -q realtime -A m4 -N 16, Expect: {Job: {Qos: realtime_m4, Partition: regularx}}}
  - {Submit: sbatch -q telescope -A m4 -N 17, Expect: {RefusedBy: realtime_m4}}
  - {Submit: sbatch -q realtime_m4, Expect: {Refused: only for account m4}}
  - {Submit: sbatch -q realtime -A m5 -N 8, Expect: {Job: {Qos: realtime_m5, Partition: regularx}}}
  - {Submit: sbatch -q microscope -A m5 -N 9, Expect: {RefusedBy: realtime_m5}}
  - {Submit: sbatch -q realtime_m5, Expect: {Refused: only for account m5}}
  - {Submit: sbatch -q realtime -A m6 -N 4, Expect: {Job: {Qos: realtime_m6, Partition: regularx}}}
  - {Submit: sbatch -q sequencer -A m6 -N 5, Expect: {RefusedBy: realtime_m6}}
  - {Submit: sbatch -q realtime_m6, Expect: {Refused: only for account m6}}

  # The extension's key: no queue for everyone reboots a node.
  - {Submit: sbatch -q regular -C knl&quad&cache, Expect: {Queue: regular_knl}}
  - {Submit: sbatch -q regular -C knl&flat, Expect: {RefusedBy: regular_knl}}
  - {Submit: sbatch -q regular -C knl&flat -N 1400, Expect: {RefusedBy: regular_knl_large}}
  - {Submit: sbatch -q regular -C flat, Expect: {RefusedBy: regular}}
  - {Submit: sbatch -q regular -C flat -N 1400, Expect: {RefusedBy: regular_large}}
  - {Submit: sbatch -q premium -C knl&snc4, Expect: {RefusedBy: premium}}
  - {Submit: sbatch -q debug -C knl&flat, Expect: {RefusedBy: debug_knl}}
  - {Submit: sbatch -q debug -C flat, Expect: {RefusedBy: debug}}
  - {Submit: salloc -q interactive -C knl&flat, Expect: {RefusedBy: interactive}}
  - {Submit: sbatch -q flex -C knl&flat --time-min=60, Expect: {RefusedBy: flex}}
  - {Submit: sbatch -q low -C knl&flat, Expect: {RefusedBy: low}}
  - {Submit: sbatch -q overrun -C knl&flat, Expect: {RefusedBy: overrun_a}}
  - {User: bob, Submit: sbatch -q overrun -C knl&flat, Expect: {RefusedBy: overrun_b}}

  # Time, and the extension's derived field.
  - {Submit: sbatch -t 31, Expect: {RefusedBy: debug-time}}
  - {Submit: sbatch -q gpu --gpus=1 -t 241, Expect: {RefusedBy: short-queue-time}}
  - {Submit: sbatch -q regular -t 2881, Expect: {RefusedBy: longest-time}}
  - {Submit: sbatch -q regular -C knl -N 9000 -t 2-0, Expect: {Queue: regular_knl_large}}
  - {Submit: sbatch -q premium -C knl -N 9000 -t 2-0, Expect: {Refused: charged 69120000 hours}}
