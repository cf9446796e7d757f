# Run these with `jobweir test`, after `jobweir extension build`.
version: 1
tests:
  - Name: a job that fits in one rack is left alone
    Submit: sbatch -N 5 job.sh
    Expect: {Job: {Comment: None}}

  - Name: a larger job must fill its racks
    Submit: sbatch -N 20 job.sh
    Expect: {Refused: ask for a multiple of 16 nodes}

  - Name: and must still fill them after an update
    Submit: sbatch -N 32 job.sh
    Expect: {Job: {Comment: 2 racks}}
    Updates:
      - Update: NumNodes=33
        Expect: {Refused: ask for a multiple of 16 nodes}
