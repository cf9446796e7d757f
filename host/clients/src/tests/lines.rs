//! What command lines and variables deliver.

use jiff::tz::TimeZone;
use jobweir_policy::Field;

use super::{check_lines, client, outcome, submit};
use crate::Client;

#[test]
#[rustfmt::skip]
fn options_are_spelled_as_getopt_allows() {
    check_lines(&[
        ("..", "sbatch -Hsqlow", "Qos=low Oversubscribe=true Hold=true"),
        ("..", "sbatch -HA lab --part gpu --reserv=r", "Account=lab Partition=gpu Reservation=r Hold=true"),
        ("..", "sbatch -J -N2", "Name=-N2"),
        ("..", "sbatch --time=1 --time 2", "TimeLimit=2"),
        ("..", "sbatch --tasks-per-node=3 -n6 -N2", "Nodes=2 NodesUpTo=2 Tasks=6 TasksPerNode=3"),
        ("..", "sbatch --nice job.sh", "Nice=100"),
        ("..", "sbatch -- job.sh -N 2", "Arguments=-N 2 ArgumentCount=2"),
        ("..", "/usr/bin/sbatch --comment=", "Comment="),
        ("..", "sbatch --requeue --no-requeue", "Requeue=false"),
        ("..23.02", "sbatch --extra=2", "Tasks=2 SocketsPerNode=2"),
        ("23.02..", "sbatch --extra=2", "Extra=2"),
        ("..", "salloc --use-min-nodes --spread-job -S 0", "UseMinNodes=true SpreadJob=true CoreSpec=0"),
        ("23.02..", "sbatch --use-min-nodes -N 1,8", "Nodes=1 NodesUpTo=8"),
        ("..", "sbatch --gres-flags=enforce-binding", "GresFlags=enforce-binding"),
        ("..", "sbatch --thread-spec=2 --exclusive=User", "ThreadSpec=2 ExclusiveMode=user"),
        ("..", "sbatch --ntasks-per-socket=3 --ntasks-per-core=2", "TasksPerSocket=3 TasksPerCore=2"),
    ]);
}

#[test]
#[rustfmt::skip]
fn times_and_sizes_become_minutes_and_megabytes() {
    check_lines(&[
        ("..", "sbatch -t 2:01 --time-min=0:0:30", "TimeLimit=3 TimeMin=1"),
        ("..", "sbatch -t 3-4", "TimeLimit=4560"),
        ("..", "sbatch -t 0-0:5:1", "TimeLimit=6"),
        ("..", "sbatch -t 00:00 --mem=0G", "TimeLimit=unlimited Memory=all"),
        ("..", "sbatch --mem=1025kb", "Memory=2"),
        ("..", "sbatch --reboot --mem-bind=V,LOCAL", "Reboot=true MemoryBinding=local"),
        ("..", "sbatch --mem-bind=rank --mem-bind=mapmem:0,1 --mem-bind=v", "MemoryBinding=map_mem"),
        ("..25.11", "sbatch --mem-bind=Sort --mem-bind=no", "MemoryBinding=none SortPages=true"),
        ("..25.11", "sbatch --mem-bind=sort,nosort", ""),
        ("..", "sbatch --mem-per-cpu=3T --delay-boot=1:00:00", "MemoryPerCpu=3145728 DelayBoot=60"),
        ("..", "sbatch -N 2K", "Nodes=2048 NodesUpTo=2048"),
        ("..", "sbatch -N -6", "Nodes=1 NodesUpTo=6"),
        ("23.02..", "sbatch -N 9,3-5", "Nodes=3 NodesUpTo=9"),
        ("23.02..", "sbatch -N 1-10:3", "Nodes=1 NodesUpTo=7"),
        ("..", "sbatch -c 65539", "CpusPerTask=3 CpusPerNodeAtLeast=3"),
    ]);
}

#[test]
fn a_moment_lies_ahead_and_is_in_the_users_zone() {
    let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
    for (typed, expected) in [
        ("now+90", "2030-03-15T11:31:30"),
        ("now+3weeks", "2030-04-05T12:30:00"),
        ("11:30", "2030-03-16T11:30:00"),
        ("11:31", "2030-03-15T11:31:00"),
        ("12:15am", "2030-03-16T00:15:00"),
        ("4:05:06PM", "2030-03-15T16:05:06"),
        ("teatime", "2030-03-15T16:00:00"),
        ("tomorrow", "2030-03-16T00:00:00"),
        ("03/14", "2031-03-14T00:00:00"),
        ("070432", "2032-07-04T00:00:00"),
        ("2031-02-30T08:00", "2031-03-02T08:00:00"),
    ] {
        let client = Client { time_zone: zone.clone(), ..client("24.11") };
        let job = submit(client, &format!("sbatch --deadline={typed}"), b"").unwrap().components.remove(0);
        let deadline = jiff::Timestamp::from_second(job.number(Field::Deadline).unwrap()).unwrap();
        assert_eq!(zone.to_datetime(deadline).to_string(), expected, "{typed}");
    }
}

#[test]
#[rustfmt::skip]
fn the_client_works_out_counts() {
    check_lines(&[
        ("..", "sbatch -N 5 -n 3", "Nodes=3 NodesUpTo=3 Tasks=3"),
        ("..", "sbatch -N 2-9 -n 3", "Nodes=2 NodesUpTo=3 Tasks=3"),
        ("..", "sbatch -c 6 --mincpus=2", "CpusPerTask=6 CpusPerNodeAtLeast=6"),
        ("..23.02", "sbatch -N 3 --ntasks-per-node=5", "Nodes=3 NodesUpTo=3 Tasks=15 TasksPerNode=5"),
        ("23.02..", "sbatch -N 3 --ntasks-per-node=5", "Nodes=3 NodesUpTo=3 TasksPerNode=5"),
        ("..", "srun -N 3 --ntasks-per-node=5 x", "Nodes=3 NodesUpTo=3 Tasks=15 TasksPerNode=5"),
        ("..23.11", "sbatch -n 11 --ntasks-per-node=5", "Tasks=11 TasksPerNode=5"),
        ("23.11..", "sbatch -n 11 --ntasks-per-node=5", "Nodes=3 Tasks=11 TasksPerNode=5"),
        ("..24.05", "srun -N 2 -n 6 --ntasks-per-node=5 x", "Nodes=2 NodesUpTo=2 Tasks=6"),
        ("..", "sbatch -N 3 -B '2:*:4'", "Nodes=3 NodesUpTo=3 Tasks=24 SocketsPerNode=2 ThreadsPerCore=4"),
        ("..", "SLURM_JOB_NUM_NODES=4 srun -m block,pack x", "Nodes=1 NodesUpTo=4 Distribution=block,pack"),
        ("..", "srun -B '2:*:4' x", "SocketsPerNode=2 ThreadsPerCore=4"),
        ("..", "sbatch -N 3 --hint=memory_bound", "Nodes=3 NodesUpTo=3 Tasks=3 CoresPerSocket=1 ThreadsPerCore=1"),
        ("..", "sbatch --hint=nomultithread --threads-per-core=2", "ThreadsPerCore=2"),
    ]);
}

#[test]
#[rustfmt::skip]
fn node_lists_are_sorted_and_counted() {
    check_lines(&[
        ("..", "sbatch -w n10,n8,a,n9,n8", "Nodes=4 NodeList=a,n[8-10]"),
        ("..", "sbatch -w 'n[098-101],n7' -x 'b, a'", "Nodes=5 NodeList=n[7,098-101] ExcludeNodes=b, a"),
        ("..23.02", "sbatch -N 1-9 -w 'n[1-3]'", "Nodes=3 NodesUpTo=9 NodeList=n[1-3]"),
        ("23.02..", "sbatch -N 1-9 -w 'n[1-3]'", "Nodes=1 NodesUpTo=9 NodeList=n[1-3]"),
        ("..", "sbatch -w ./hosts", "Nodes=3 NodeList=n[1-3]"),
        ("23.11..", "sbatch -F ./hosts", "Nodes=2 NodeList=n[2-3]"),
        ("23.11..", "SLURM_HOSTFILE=./hosts salloc", "Nodes=3 Tasks=4 NodeList=n[3,1,1-2]"),
    ]);
}

#[test]
#[rustfmt::skip]
fn gpus_are_listed_and_imply_counts() {
    check_lines(&[
        ("..", "sbatch --gres=nic --gpus-per-node=a100:2", "Gres=gpu:a100:2,nic"),
        ("..", "sbatch --gres=NONE", ""),
        ("..", "sbatch -G 6 --gres=gpu:2", "Nodes=3 NodesUpTo=3 Gres=gpu:2 GresPerJob=gpu:6"),
        ("..", "sbatch -M other -G 6 --gres=gpu:2", "Gres=gpu:2 GresPerJob=gpu:6 Clusters=other"),
        ("..", "sbatch -G 3 -N 1-8", "Nodes=1 NodesUpTo=3 GresPerJob=gpu:3"),
        ("..", "sbatch -G 3 --ntasks-per-gpu=4", "Tasks=12 TasksPerGpu=4 GresPerJob=gpu:3"),
        ("..", "sbatch -n 64 -G 1 --ntasks-per-gpu=1", "Tasks=1 TasksPerGpu=1 CpusAtLeast=64 GresPerJob=gpu:1"),
        ("..23.11", "sbatch -G 6 --gpus-per-task=2", "Tasks=3 GresPerJob=gpu:6 GresPerTask=gpu:2"),
        ("23.11..24.05", "sbatch -G 6 --gpus-per-task=2", "Tasks=3 GresPerJob=gpu:6 GresPerTask=gpu:2 TresBind=gres/gpu:per_task:2"),
        ("24.05..", "sbatch -n 2 --gpus-per-task=2 --cpus-per-gpu=5", "Tasks=2 CpusPerTask=10 CpusPerGpu=5 GresPerTask=gpu=2 TresBind=gres/gpu:per_task:2"),
        ("24.05..", "sbatch -n 2 --tres-per-task=gres:nic=1,cpu=3", "Tasks=2 CpusPerTask=3 CpusPerNodeAtLeast=3 GresPerTask=nic=1"),
        ("25.11..", "sbatch -L a --resources=b:2", "Licenses=a,b:2"),
    ]);
}

#[test]
#[rustfmt::skip]
fn names_and_paths_are_filled_in() {
    check_lines(&[
        ("..", "sbatch -D runs -o out -e NONE", "WorkDir=/home/u/runs Output=/home/u/runs/out Error=/dev/null"),
        ("..", "sbatch --wrap=true", "Name=wrap"),
        ("..", "PATH=/bin:/opt/bin sbatch far.sh", "Name=far.sh"),
        ("..", "sbatch -D /data there.sh", "Name=there.sh WorkDir=/data"),
        ("..", "salloc -D /data --no-shell", "Name=no-shell"),
        ("..", "srun -D /data -o out /bin/date -u", "Name=date WorkDir=/data"),
        ("25.05..", "sbatch --external", "Name=external External=true"),
    ]);
}

#[test]
#[rustfmt::skip]
fn each_command_reads_its_own_variables() {
    check_lines(&[
        ("..", "SBATCH_QOS=a SALLOC_QOS=b SLURM_QOS=c sbatch", "Qos=a"),
        ("..", "SBATCH_QOS=a SALLOC_QOS=b SLURM_QOS=c salloc", "Qos=b"),
        ("..", "SBATCH_QOS=a SALLOC_QOS=b SLURM_QOS=c srun x", "Qos=c"),
        ("..", "SBATCH_MEM_PER_NODE=1G sbatch --mem-per-cpu=5", "MemoryPerCpu=5"),
        ("..", "SBATCH_NO_REQUEUE=1 sbatch", "Requeue=false"),
        ("..", "SBATCH_NO_REQUEUE=0 sbatch", ""),
        ("..", "SBATCH_EXCLUSIVE= sbatch -s", "Oversubscribe=true"),
        ("..", "SBATCH_CPUS_PER_GPU=2 SLURM_NTASKS=7 sbatch -G1", "CpusPerGpu=2 GresPerJob=gpu:1"),
        ("23.11..", "SBATCH_CPUS_PER_GPU=2 sbatch -c 3", "CpusPerTask=3 CpusPerNodeAtLeast=3"),
    ]);
}

#[test]
#[rustfmt::skip]
fn components_share_some_options() {
    check_lines(&[
        ("..", "salloc -A lab -p a --mem=5 : -n 2", "Account=lab Partition=a Memory=5 : Account=lab Tasks=2 Memory=5"),
        ("..", "salloc -n 1 : -q low", "Tasks=1 : Qos=low"),
        ("..", "sbatch -n 1 : -q low job.sh", "Qos=low Tasks=1 : Qos=low"),
        ("..", "srun -n 1 : -n 2 b : c", "Name=b Tasks=1 : Name=b Tasks=2 : Name=b"),
        ("..", "sbatch --hint=nomultithread : -p b", "ThreadsPerCore=1 : Partition=b ThreadsPerCore=1"),
        ("..", "sbatch -w a : -x z", "Nodes=1 NodeList=a ExcludeNodes=z : ExcludeNodes=z,a"),
    ]);
}

#[test]
fn only_a_batch_job_has_a_script_and_an_environment() {
    let batch = submit(client("24.11"), "A=1 sbatch --wrap 'echo hi' : -n 2", b"").unwrap();
    for job in &batch.components {
        assert!(job.text(Field::Script).unwrap().ends_with("\necho hi\n"));
        assert_eq!(job.get(Field::Interactive), None);
    }
    assert_eq!(batch.environment["A"], "1");
    for line in ["A=1 salloc", "A=1 srun x y"] {
        let submission = submit(client("24.11"), line, b"").unwrap();
        let fields: Vec<_> = submission.components[0].iter().map(|(field, _)| field).collect();
        assert_eq!(fields, [Field::Name, Field::WorkDir, Field::Interactive]);
        assert!(submission.environment.is_empty());
    }
}

#[test]
fn export_filters_the_environment() {
    for (option, expected) in [
        ("", "A=1 C=3 SLURM_X=4"),
        ("--export=NONE", "SLURM_X=4"),
        ("--export=C,D,E=5", "C=3 E=5 SLURM_X=4"),
        ("--export=ALL,A=2", "A=2 C=3 SLURM_X=4"),
        ("--export=A=2,ALL", "A=1 C=3 SLURM_X=4"),
        (r#"--export='"E=5,6"'"#, "E=5,6 SLURM_X=4"),
        ("--export-file=variables", "A=from file B=2"),
    ] {
        let sent =
            submit(client("24.11"), &format!("A=1 C=3 SLURM_X=4 sbatch {option}"), b"").unwrap().environment;
        let sent: Vec<_> = sent.iter().map(|(name, value)| format!("{name}={value}")).collect();
        assert_eq!(sent.join(" "), expected, "{option}");
    }
}

#[test]
fn well_known_spank_options_pass_with_a_notice_and_change_no_abbreviation() {
    let submission = submit(client("22.05"), "sbatch --image ubuntu --containe=c -n 2", b"").unwrap();
    assert_eq!(
        submission.notices,
        ["`--image` was taken to be the option of a SPANK plugin, and was not checked"]
    );
    assert_eq!(outcome(Ok(submission)), "Tasks=2 Container=c");
}

#[test]
fn declared_spank_options_are_options_like_any_other() {
    let client = Client { spank_options: vec!["quota=".into(), "turbo".into()], ..client("24.11") };
    let submission = submit(client.clone(), "sbatch --quo 5 --turbo --turbo=2 job.sh", b"#!/bin/sh").unwrap();
    assert_eq!(submission.notices, [""; 0]);
    assert_eq!(
        outcome(submit(client, "sbatch --qu", b"")),
        "refused: option `--qu` is ambiguous: it could be --quiet, --quota"
    );
}
