version: 1
cluster: cluster.yaml
defaults: {User: alice, WorkDir: /groups/bio/tmp01/run}

tests:
  - Name: the directory decides, and updates are not checked
    Submit: sbatch -t 10 -A other -p staging
    Expect:
      Job: {Account: bio, Features: tmp01, Qos: regular-short, Partition: compute}
      Warned: false
    Updates:
      - {Update: WorkDir=/home/alice, Expect: {Job: {Account: bio, Qos: regular-short}}}

  - {Submit: sbatch -t 10 --exclusive, Expect: {Job: {Exclusive: false, Oversubscribe: true}, Warned: false}}

  # Time.
  - {Submit: sbatch, Expect: {RefusedBy: time-limit}}
  - {Submit: sbatch, User: root, Expect: {RefusedBy: time-limit}}
  - {Submit: sbatch -t 0, Expect: {RefusedBy: time-limit}}
  - {Submit: "sbatch -t 7-0:01", Expect: {RefusedBy: time-limit}}
  - {Submit: sbatch -t 360, Expect: {Queue: short}}
  - {Submit: sbatch -t 361, Expect: {Queue: medium, Job: {Qos: regular-medium}}}
  - {Submit: sbatch -t 1440, Expect: {Queue: medium}}
  - {Submit: sbatch -t 1441, Expect: {Queue: long}}
  - {Submit: sbatch -t 7-0, Expect: {Queue: long, Job: {Qos: regular-long}}}

  # Paths.
  - {Submit: sbatch -t 10 -D /groups/gen/tmp02, Expect: {Job: {Account: gen, Features: tmp02}}}
  - {Submit: sbatch -t 10 -D /home/alice, Expect: {RefusedBy: directory}}
  - {Submit: sbatch -t 10 -D /groups/bio/tmp1, Expect: {RefusedBy: directory}}
  - {Submit: sbatch -t 10 -D /groups/bio/tmp011, Expect: {RefusedBy: directory}}
  - {Submit: sbatch -t 10 -D /groups/bio/x/tmp01, Expect: {RefusedBy: directory}}
  - {Submit: sbatch -t 10 -D /old/groups/bio/tmp01, Expect: {RefusedBy: directory}}
  - {Submit: sbatch -t 10 -o /dev/null, Expect: {RefusedBy: output}}
  - {Submit: sbatch -t 10 -e /home/alice/log, Expect: {RefusedBy: error}}
  - {Submit: sbatch -t 10 -D /groups/bio/tmp01/a/../b, Expect: {RefusedBy: no-dot-dot}}
  - {Submit: sbatch -t 10 -o ../../../../home/alice/log, Expect: {RefusedBy: no-dot-dot}}
  - {Submit: sbatch -t 10 -e ../log, Expect: {RefusedBy: no-dot-dot}}
  - {Submit: sbatch -t 10 -o /groups/gen/tmp02/o, Expect: {Job: {Account: gen, Features: tmp01&tmp02}}}
  - {Submit: sbatch -t 10 -o /groups/gen/tmp02/o -e log, Expect: {Job: {Account: bio, Features: tmp01&tmp02}}}
  - {Submit: sbatch -t 10 -o log -e /groups/imm/tmp01/e, Expect: {Job: {Account: imm, Features: tmp01}}}

  # Features.
  - {Submit: sbatch -t 10 -C tmp01&fast, Expect: {Job: {Features: tmp01&fast}}}
  - {Submit: sbatch -t 10 -C a|b, Expect: {Job: {Features: (a|b)&tmp01}}}
  - {Submit: "sbatch -t 10 -C a,b", Expect: {RefusedBy: no-commas}}
  - {Submit: sbatch -t 10 -C threads, Expect: {Job: {Qos: regular-short, Partition: compute}}}
  - {Submit: sbatch -t 10 -C ds, Expect: {Job: {Qos: ds-short, Partition: [compute, staging]}}}
  - {Submit: sbatch -t 2-0 -C prm03 -q priority, Expect: {Job: {Qos: ds-long, Partition: [compute, staging]}}}

  # The base QOS.
  - {Submit: sbatch -t 10, User: bob, Expect: {Job: {Qos: priority-short}}}
  - {Submit: sbatch -t 10 -q Other-Long, User: bob, Expect: {Job: {Qos: other-short}}}
  - {Submit: sbatch -t 2-0 -q priority-short, Expect: {Job: {Qos: priority-long}}}
  - {Submit: sbatch -t 10 -q a-long-run-medium, Expect: {Job: {Qos: a-long-run-short}}}
  - {Submit: sbatch -t 10 -q ds, Expect: {Job: {Qos: ds-short, Partition: [compute, staging]}}}
  - {Submit: sbatch -t 10 -q dsx, Expect: {Job: {Qos: dsx-short, Partition: compute}}}
