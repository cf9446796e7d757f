version: 1
cluster: cluster.yaml
defaults: {User: alice}

tests:
  - {Submit: sbatch -D /home/alice, Expect: {Queue: debug, Job: {Licenses: None}, Warned: false}}

  # File systems.
  - {Submit: sbatch -D /scratch/alice, Expect: {Job: {Licenses: SCRATCH}, Warned: false}}
  - {Submit: sbatch -D /global/cscratch1 -L SCRATCH:0, Expect: {Job: {Licenses: SCRATCH}}}
  - {Submit: sbatch -D /scratch2, Expect: {Job: {Licenses: None}}}

  # Names.
  - {Submit: "sbatch -L scratch,cscratch1:2", Expect: {Job: {Licenses: "SCRATCH:3"}}}
  - {Submit: sbatch -L abaqus, Expect: {RefusedBy: licenses/known, Refused: "matlab: One seat of MATLAB"}}
  - {Submit: sbatch -L matlab:5, Expect: {RefusedBy: matlab-seats}}

  # What is down.
  - {Submit: sbatch -L matlab, Expect: {Job: {Hold: None}, Warned: true}}
  - {Submit: sbatch -L cfs, Expect: {Job: {Licenses: "project:1", Hold: true}, Warned: true}}
  - {Submit: sbatch -D /project/m1, Expect: {Job: {Licenses: project, Hold: true}}}

  - Name: updates keep the licences right
    Submit: sbatch -D /home/alice
    Updates:
      - {Update: WorkDir=/scratch/alice, Expect: {Job: {Licenses: SCRATCH}}}
      - {Update: Licenses=, Expect: {Job: {Licenses: SCRATCH}}}
      - {Update: Licenses=abaqus, Expect: {RefusedBy: licenses/known}}
      - {Update: WorkDir=/project/m1, Expect: {Job: {Licenses: project, Hold: true}}}
      - {Update: release, Expect: {RefusedBy: licenses/project/down}}
      - {Update: WorkDir=/home/alice, Expect: {Job: {Licenses: None}}}
      - {Update: release, Expect: {Queue: debug}}

  # The queues.
  - {Submit: sbatch -q debug, Expect: {Queue: debug}}
  - {Submit: sbatch -q regular -N 63, Expect: {Queue: regular}}
  - {Submit: sbatch -q regular -N 64, Expect: {Queue: large}}
  - {Submit: sbatch -q premium -t 13:00:00, Expect: {RefusedBy: premium}}
