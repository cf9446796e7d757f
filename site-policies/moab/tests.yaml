version: 1
cluster: cluster.yaml
# 1893456000 in Unix seconds.
defaults: {User: bob, Now: 2030-01-01T00:00Z}

tests:
  # Access, by user, account and partition.
  - {Submit: sbatch -q hi, User: alice}
  - {Submit: sbatch -q hi -A proja}
  - {Submit: sbatch -q hi -p express}
  - {Submit: sbatch -q hi, Expect: {RefusedBy: qos/hi/access}}
  - {Submit: "sbatch -q med,hi", Expect: {RefusedBy: qos/hi/access}}
  - {Submit: "sbatch -q hi -p express,batch", Expect: {RefusedBy: qos/hi/access}}
  - {Submit: sbatch -q special -A proja, Expect: {RefusedBy: qos/special/access}}
  - Name: no update gets round a list
    Submit: sbatch -q hi -A proja
    Updates:
      - {Update: Account=ajax, Expect: {RefusedBy: qos/hi/access}}
      - {Update: Account=ajax QOS=med}
      - {Update: QOS=hi, Expect: {RefusedBy: qos/hi/access}}

  # Defaults: the user's, the account's, the partition's, the logical queue's, and then Slurm's.
  - {Submit: sbatch -A proja -p express, Expect: {Job: {Qos: low}}}
  - {Submit: sbatch -A proja, User: alice, Expect: {Job: {Qos: hi}}}
  - {Submit: sbatch -p express, User: alice, Expect: {Job: {Qos: hi}}}
  - {Submit: sbatch -t 2-0, User: alice, Expect: {Queue: long, Job: {Qos: low}}}
  - {Submit: sbatch, User: alice, Expect: {Queue: standard, Job: {Qos: None}}}
  - {Submit: sbatch -q hi -t 2-0, User: alice, Expect: {RefusedBy: long}}
  - Name: the default follows the account
    Submit: sbatch
    User: alice
    Updates:
      - {Update: Account=proja, Expect: {Job: {Qos: hi}}}

  # Deadlines.
  - Name: a 1-hour target on a 2-hour job is a deadline 3 hours after submission
    Submit: sbatch -q special -t 2:00:00
    Expect: {Job: {Deadline: 1893466800}}
    Updates:
      - {Update: TimeLimit=1:00:00, Expect: {Job: {Deadline: 1893466800}}}
      - {Update: TimeLimit=4:00:00, Expect: {Refused: could then not end by its deadline}}
  - {Submit: sbatch -q special, Expect: {Job: {TimeLimit: 60, Deadline: 1893463200}}}
  - {Submit: sbatch -q special -t 60 --deadline=now+6hours, Expect: {Job: {Deadline: 1893477600}}}
  - {Submit: sbatch -q special -t 0, Expect: {RefusedBy: qos/special/deadline}}
  - Name: only an administrator can give a queued job a deadline
    Submit: sbatch -q med -t 120
    Updates:
      - {Update: QOS=special, Expect: {Refused: cancel the job and resubmit}}
      - {Update: QOS=special, Actor: root, Expect: {Job: {Deadline: 1893466800}}}

  # Personal reservations.
  - {Submit: sbatch -q prsv --reservation=personal_bob -n 5 -t 120}
  - {Submit: sbatch -q prsv --reservation=personal_bob -n 6, Expect: {RefusedBy: qos/prsv/reservations}}
  - {Submit: sbatch -q prsv --reservation=personal_bob -c 2, Expect: {RefusedBy: qos/prsv/reservations}}
  - {Submit: sbatch -q prsv --reservation=personal_bob -t 121, Expect: {RefusedBy: qos/prsv/reservations}}
  - {Submit: sbatch -q prsv --reservation=personal_bob --mincpus=6, Expect: {RefusedBy: qos/prsv/reservations}}
  - {Submit: sbatch -q prsv --reservation=personal_bob --exclusive, Expect: {RefusedBy: qos/prsv/reservations}}
  - Submit: sbatch -q prsv --reservation=personal_bob --gpus=1 --cpus-per-gpu=6
    Expect: {RefusedBy: qos/prsv/reservations}
  - Name: no update adds CPUs
    Submit: sbatch -q prsv --reservation=personal_bob
    Updates:
      - {Update: NumCPUs=6, Expect: {RefusedBy: qos/prsv/reservations}}
      - {Update: MinCPUsNode=6, Expect: {RefusedBy: qos/prsv/reservations}}
  - {Submit: sbatch -q med --reservation=personal_bob, Expect: {Refused: go with QOS `prsv`}}
  - {Submit: "sbatch -q med --reservation=course,personal_bob", Expect: {Refused: go with QOS `prsv`}}
  - {Submit: "sbatch -q prsv --reservation=course,personal_bob -n 6", Expect: {RefusedBy: qos/prsv/reservations}}
  - Name: other reservations are free of the limits
    Submit: sbatch -q prsv --reservation=course -n 6
    Updates:
      - {Update: ReservationName=personal_bob, Expect: {RefusedBy: qos/prsv/reservations}}
