version: 1
cluster: cluster.yaml
defaults: {User: alice}

tests:
  # Allocation classes.
  - {Submit: sbatch -A trial01, User: bob, Expect: {Queue: proposal-development, Job: {SiteFactor: 10}}}
  - {Submit: sbatch -A thesis02, User: bob, Expect: {Job: {SiteFactor: 20}}}
  - {Submit: sbatch -A uni03, Expect: {Job: {SiteFactor: 30}}}
  - {Submit: sbatch -A climate04, Expect: {Job: {SiteFactor: 40}}}
  - {Submit: sbatch -A firm05, Expect: {Job: {SiteFactor: 40}}}
  - {Submit: sbatch, User: root, Expect: {Queue: no-class, Job: {SiteFactor: 0}}}

  - Name: the default account has its class too
    User: bob
    Submit: sbatch job.sh
    Expect: {Job: {SiteFactor: 20}}

  - Name: the points follow the job to another project
    Submit: sbatch -A climate04
    Updates:
      - {Update: Account=uni03, Expect: {Job: {SiteFactor: 30}}}

  # The debug QOS.
  - {Submit: sbatch -q debug, Expect: {Job: {TimeLimit: 15, SiteFactor: 40}}}
  - {Submit: sbatch -q debug -N 2 -t 10, Expect: {Job: {TimeLimit: 10}}}
  - {Submit: sbatch -q debug -N 3, Expect: {Refused: at most 2 nodes}}
  - {Submit: sbatch -q debug -t 16, Expect: {Refused: at most 15 minutes}}
  - {Submit: sbatch -N 3 -t 1-0}
