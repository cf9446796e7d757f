version: 1
cluster: cluster.yaml
defaults: {User: alice}

tests:
  - {Submit: sbatch, Expect: {Queue: batch, Job: {Features: None}}}

  # Images.
  - {Submit: sbatch --image=registry.example.org/tools:1, Expect: {Job: {Features: images}}}
  - {Submit: srun --image registry.example.org/tools:1 --registry-token=abc true, Expect: {Job: {Features: images}}}
  - {Submit: salloc --image=ubuntu, Expect: {RefusedBy: spank/image, Refused: ubuntu is not from}}
  - {Submit: sbatch --volume=/data:/data, Expect: {RefusedBy: spank/volume, Refused: add --image}}
  - {Submit: sbatch --volume=/data:/data --image=registry.example.org/tools:1}

  # Counters.
  - {Submit: sbatch --counters, Expect: {RefusedBy: spank/counters}}
  - {Submit: sbatch --counters, User: bob, Expect: {Job: {Features: counters}}}

  # Services.
  - {Submit: sbatch -p services, Expect: {RefusedBy: services, Refused: add --image}}
  - {Submit: sbatch -p services --image=registry.example.org/db:16, Expect: {Queue: services}}
  - {Submit: sbatch -p services --image=registry.example.org/db:16 -N 2, Expect: {Refused: at most 1 node}}
  - Submit: sbatch -p services --image=registry.example.org/db:16 --counters
    User: bob
    Expect: {Refused: leave out --counters}

  - Name: only a job with an image can move to services
    Submit: sbatch
    Updates:
      - {Update: Partition=services, Expect: {RefusedBy: services}}
  - Name: an update keeps the image, and so its feature
    Submit: sbatch --image=registry.example.org/db:16
    Updates:
      - {Update: Partition=services, Expect: {Queue: services}}
      - {Update: Features=, Expect: {Job: {Features: images}}}
