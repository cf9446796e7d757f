version: 1
cluster: cluster.yaml
defaults: {User: bob}

tests:
  - {Submit: sbatch}

  # Pools. Each that a job names must be allowed.
  - {Submit: "sbatch --bb='capacity=1T pool=wlm_pool'"}
  - {Submit: "sbatch --bb='capacity=1T pool=dev_pool'", User: alice}
  - Name: a second pool does not hide behind the first
    Submit: sbatch job.sh
    Script: |
      #!/bin/sh
      #DW jobdw capacity=1T pool=wlm_pool
      #BB create_persistent name=db capacity=1T pool=dev_pool
    Expect: {RefusedBy: pools}
  - {Submit: "salloc --bb='capacity=2T pool=sm_pool'"}
  - {Submit: "salloc --bb='capacity=2049G pool=sm_pool'", Expect: {RefusedBy: small-pool}}

  # Quotas by QOS, account and user.
  - {Submit: sbatch -q debug --bb=capacity=1TiB}
  - {Submit: sbatch -q debug --bb=capacity=2TB, Expect: {RefusedBy: debug-quota}}
  - {Submit: sbatch --bb=capacity=21T, Expect: {Refused: allows at most 20T of burst buffer}}
  - {Submit: sbatch --bb=capacity=100T, User: alice}
  - {Submit: sbatch --bb=capacity=101T, User: alice, Expect: {RefusedBy: granted-quota}}
  - {Submit: "sbatch --bb='#BB create_persistent name=db capacity=6T'", Expect: {RefusedBy: persistent-quota}}
  - {Submit: "sbatch --bb='#BB create_persistent name=db capacity=6T'", User: alice}

  - Name: the quotas follow a job to another QOS or account
    Submit: sbatch --bb=capacity=50T
    User: alice
    Updates:
      - {Update: QOS=debug, Expect: {RefusedBy: debug-quota}}
      - {Update: Account=m2, Expect: {RefusedBy: usual-quota}}
      - {Update: TimeLimit=5}
  - Name: swap space grows with the job
    Submit: sbatch -q debug -N 4 --bb=swap=256
    Updates:
      - {Update: NumNodes=5, Expect: {RefusedBy: debug-quota}}

  # Staging.
  - Name: staging in and not out
    Submit: sbatch job.sh
    Script: &stages-in |
      #!/bin/sh
      #DW jobdw capacity=100GB access_mode=striped type=scratch
      #DW stage_in source=/scratch/in destination=$DW_JOB_STRIPED type=directory
    Expect: {Warned: stages nothing out}
  - {Submit: sbatch -q debug job.sh, Script: *stages-in, Expect: {Refused: does not allow staging in}}
