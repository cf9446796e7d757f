version: 1
cluster: cluster.yaml
defaults: {User: alice, WorkDir: /data/alice}

tests:
  - {Submit: sbatch -q normal -t 60, Expect: {RefusedBy: name-a-partition}}
  - {Submit: sbatch -q normal -t 60, User: root, Expect: {RefusedBy: name-a-partition}}

  - Name: updates are not checked
    Submit: sbatch -p serial -q normal -t 60
    Expect: {Job: {Exclusive: false}, Warned: false}
    Updates:
      - {Update: NumNodes=4 QOS=long, Expect: {Job: {Nodes: 4}, Warned: false}}

  # cpu and bigmem.
  - {Submit: sbatch -p cpu -q normal -t 60 -N 4, Expect: {Job: {Exclusive: true}, Warned: false}}
  - {Submit: sbatch -p cpu -q normal -t 60 --exclusive=user, Expect: {Job: {Exclusive: true}}}
  - {Submit: sbatch -p cpu -q normal -t 60 -s, Expect: {Job: {Exclusive: true, Oversubscribe: false}}}
  - {Submit: sbatch -p cpu -q normal -t 60 --mem=0, Expect: {Job: {Memory: all}}}
  - {Submit: sbatch -p cpu -q normal -t 60 --mem-per-cpu=0}
  - {Submit: sbatch -p bigmem -q normal -t 60 --mem=1, Expect: {RefusedBy: whole-nodes}}
  - {Submit: "sbatch -p maint,cpu -q normal -t 60 --mem-per-cpu=1G", Expect: {Refused: a job on cpu}}

  # gpu.
  - {Submit: sbatch -p gpu -q normal -t 60 --gres=gpu:a100:2, Expect: {Job: {Tasks: 2, CpusPerTask: 32}}}
  - {Submit: sbatch -p gpu -q normal -t 60 --gres=gpu -c 4, Expect: {Job: {Tasks: 1, CpusPerTask: 32}}}
  - {Submit: sbatch -p gpu -q normal -t 60 --gpus-per-node=4 -N 2, Expect: {Job: {Tasks: 4, Exclusive: false}}}
  - {Submit: sbatch -p gpu -q normal -t 60 --gpus=2, Expect: {Refused: at least one GPU}}
  - {Submit: sbatch -p gpu -q normal -t 60 --gres=gpu:0, Expect: {Refused: at least one GPU}}
  - {Submit: sbatch -p gpu -q normal -t 60 --gres=gpu:2 -n 2, Expect: {Refused: leave out --ntasks}}

  # serial and the others.
  - {Submit: sbatch -p serial -q normal -t 60 --exclusive=user}
  - {Submit: sbatch -p serial -q normal -t 60 --exclusive, Expect: {RefusedBy: serial-is-shared}}
  - {Submit: sbatch -p serial -q normal -t 60 -n 8, Expect: {Job: {NodesUpTo: 1}}}
  - {Submit: sbatch -p serial -q normal -t 60 -N 2, Expect: {RefusedBy: serial-is-shared}}
  - {Submit: sbatch -p serial -q normal -t 60 -N 1-2, Expect: {RefusedBy: serial-is-shared}}
  - {Submit: "sbatch -p serial,cpu -q normal -t 60", Expect: {RefusedBy: serial-is-shared}}
  - {Submit: sbatch -p maint -q normal -t 60 -N 1}
  - {Submit: sbatch -p maint -q normal -t 60 -N 1-2, Expect: {RefusedBy: several-nodes-are-whole}}
  - {Submit: sbatch -p maint -q normal -t 60 -N 2 --exclusive=user, Expect: {RefusedBy: several-nodes-are-whole}}
  - {Submit: "sbatch -p maint -q normal -t 60 --exclusive -w n[1-2] -x n3"}
  - {Submit: sbatch -p cpu -q normal -t 60 -x n1, Expect: {RefusedBy: no-picking-nodes}}
  - {Submit: "sbatch -p maint,cpu -q normal -t 60 -w n1", Expect: {RefusedBy: no-picking-nodes}}

  # QOS and reservations.
  - {Submit: sbatch -p cpu -t 60, Expect: {RefusedBy: name-a-qos}}
  - {Submit: sbatch -p cpu -q SHORT -t 5 --reservation=course, Expect: {Job: {Reservation: quick}, Warned: false}}
  - {Submit: sbatch -p cpu -q reservation -t 60 --reservation=course, Expect: {Job: {Reservation: course}}}
  - {Submit: sbatch -p cpu -q normal -t 60 --reservation=course, Expect: {RefusedBy: other-reservations}}
  - {Submit: sbatch -p cpu -q reservation -t 60 --reservation=quick, Expect: {Refused: is for --qos=short}}
  - {Submit: "sbatch -p cpu -q reservation -t 60 --reservation=course,quick", Expect: {Refused: is for --qos=short}}

  # Time.
  - {Submit: sbatch -p cpu -q long -t 1441}
  - {Submit: sbatch -p cpu -q long -t 1440, Expect: {RefusedBy: long-is-long}}
  - {Submit: sbatch -p cpu -q long, Expect: {RefusedBy: long-is-long}}
  - {Submit: sbatch -p cpu -q short, Expect: {Job: {TimeLimit: 20}, Warned: gets 20 minutes}}
  - {Submit: sbatch -p cpu -q normal, Expect: {Job: {TimeLimit: None}, Warned: partition's default}}

  # The working directory.
  - {Submit: sbatch -p cpu -q normal -t 60 -D /fast, Expect: {Warned: false}}
  - {Submit: sbatch -p cpu -q normal -t 60 -D /database, Expect: {Warned: outside /data and /fast}}
  - {Submit: sbatch -p cpu -q normal -t 60 -D /data/../home, Expect: {Warned: outside /data and /fast}}
  - {Submit: sbatch -p serial -q normal -t 60 -D /home, Expect: {Warned: false}}
  - {Submit: "sbatch -p serial,maint -q normal -t 60 -D /home", Expect: {Warned: outside /data and /fast}}
