version: 1
cluster: cluster.yaml
defaults: {User: testuser1}

tests:
  - {Submit: sbatch, Expect: {Queue: group, Job: {TimeLimit: 1-0}}}
  - {Submit: sbatch -N 16 -t 3-0, Expect: {Job: {TimeLimit: 3-0}}}
  - {Submit: sbatch -N 17, Expect: {Refused: "16"}}
  - {Submit: sbatch -q normal, Expect: {Refused: may not use QOS}}
  - {Submit: sbatch, User: root, Expect: {Queue: others, Job: {TimeLimit: None}}}
