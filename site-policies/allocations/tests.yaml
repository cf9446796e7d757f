version: 1
cluster: cluster.yaml
defaults: {User: alice}

tests:
  # A QOS that the association lacks.
  - {Submit: sbatch -q staff, Expect: {RefusedBy: accounting/qos, Refused: "it allows express,normal,scavenger"}}

  # The limits of the job's QOS, and of its partition's.
  - {Submit: sbatch -q express -t 120}
  - {Submit: sbatch -q express -t 121, Expect: {Refused: allows at most 120 minutes; this job needs 121}}
  - {Submit: sbatch -N 33, Expect: {Refused: allows at most 32 nodes per job}}
  - {Submit: sbatch -p gpu -N 2 --gres=gpu:4}
  - {Submit: sbatch -p gpu -N 3 --gres=gpu:4, Expect: {Refused: allows at most 8 GPUs per user; this job needs 12}}

  # The project's allocation, and a user's own part of it.
  - {Submit: sbatch -n 100 -t 600}
  - {Submit: sbatch -n 100 -t 601, Expect: {Refused: account `climate` has 60000 of 600000 CPU-minutes left}}
  - {Submit: sbatch -n 100 -t 51, User: bob, Expect: {Refused: you have 5000 of 6000 CPU-minutes left}}

  # A project that has run out.
  - {Submit: sbatch -A genomes, Expect: {Job: {Qos: scavenger}, Warned: no CPU time left}}
  - {Submit: sbatch -A genomes -q normal, Expect: {RefusedBy: accounting/allocation}}

  # Express.
  - {Submit: sbatch -q express, User: bob, Expect: {RefusedBy: express-is-for-light-users}}
  - {Submit: sbatch -q express, User: carol}
  - Name: a coordinator moves a job to express
    Submit: sbatch
    User: bob
    Updates:
      - {Update: QOS=express, Expect: {RefusedBy: express-is-for-light-users}}
      - {Update: QOS=express, Actor: carol, Expect: {Job: {Qos: express}}}
