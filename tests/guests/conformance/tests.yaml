version: 1
tests:
  - Name: derived fields of a count and a flag, and an update
    Submit: sbatch -N 17 -t 5
    Expect: {Queue: racks, Job: {Comment: 2 racks}}
    Updates:
      - Update: NumNodes=49
        Expect: {Job: {Comment: 4 racks}}
  - {Submit: sbatch -N 16 -t 5, Expect: {Queue: rest}}
  - {Submit: sbatch -N 17, Expect: {Queue: rest}}

  - Name: views and counts
    Submit: sbatch -J views -q low --gres=gpu:v100:2
    Expect: {Job: {Comment: rewritten low 2}}
  - Name: a field without a value
    Submit: sbatch -J views --gres=gpu:1
    Expect: {Job: {Comment: rewritten - 1}}

  - Name: a criterion and a requirement
    Submit: sbatch -J a-even -N 3
    Expect: {Refused: ask for a multiple of 2 nodes, RefusedBy: endings}
  - {Submit: sbatch -J a-pär -N 3, Expect: {RefusedBy: endings}}
  - {Submit: sbatch -J a-even -N 4}
  - {Submit: sbatch -J a-odd -N 3}

  - Name: an action sets, unsets and warns
    Submit: sbatch -J slow -t 30 --wckey=old
    Expect: {Job: {TimeLimit: 45, Requeue: true, Wckey: None}, Warned: grace extended the time limit}
  - {Submit: sbatch -J slow, Expect: {Refused: give a time limit}}

  - Name: overrides pass on what they inherit
    Submit: sbatch -q classy -N 10
    Expect: {Queue: classy, Job: {Qos: large}}
  - {Submit: sbatch -q classy -N 9, Expect: {Queue: rest}}
  - {Submit: sbatch -q classy -N 101, Expect: {Refused: at most 100}}
  - Name: overrides change what they inherit
    Submit: sbatch -q classy -J vip -N 1
    Expect: {Queue: classy, Job: {Qos: large_vip}}
  - {Submit: sbatch -q classy -J vip -N 101, Expect: {Job: {Qos: large_vip}}}
  - Name: a queue of no class keeps the built-in keys
    Submit: sbatch -q plain -J vip -N 10
    Expect: {Queue: plain, Job: {Qos: large}}
  - {Submit: sbatch -q plain -J vip -N 1, Expect: {Queue: rest}}

  - Name: a hook reads a file, whose text stays text
    Submit: sbatch
    Expect: {Job: {AdminComment: 'Grüße ${User} "quoted" \ done'}}
  - {Submit: sbatch -J unsigned, Expect: {Refused: this job cannot be signed}}

  - Name: generated queues
    Submit: sbatch -A chemistry
    Expect: {Queue: project-chemistry, Job: {Comment: notes/motd.txt projects.txt}}
  - {Submit: sbatch -A physics, Expect: {Queue: project-physics}}

  - {Submit: sbatch -J throw, Expect: {Fault: told to fail}}
  - {Submit: sbatch -J peek, Expect: {Fault: "read `Comment`, which it did not declare"}}
