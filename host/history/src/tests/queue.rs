//! The output of `scontrol show job` and `squeue --json`.

use jobweir_policy::Field::*;

use super::{Options, try_read};

const JOB: &str = "\
JobId=7 ArrayJobId=7 ArrayTaskId=1-9%2 ArrayTaskThrottle=2 JobName=my QOS=job
   UserId=alice(5001) GroupId=hpc(5000) MCS_label=N/A
   Priority=1 Nice=5 Account=m1 QOS=normal
   JobState=PENDING Reason=None Dependency=(null)
   Requeue=1 Restarts=0 BatchFlag=1 Reboot=0 ExitCode=0:0
   RunTime=00:00:00 TimeLimit=1-00:20:00 TimeMin=N/A
   SubmitTime=2030-01-01T00:00:00 EligibleTime=Unknown
   Partition=debug AllocNode:Sid=login:1
   NumNodes=3-4 NumCPUs=16 NumTasks=8 CPUs/Task=2 ReqB:S:C:T=0:0:*:1
   ReqTRES=cpu=16,mem=16G,node=2,billing=16,gres/gpu=4
   Socks/Node=* NtasksPerN:B:S:C=4:0:*:* CoreSpec=*
   MinCPUsNode=2 MinMemoryCPU=1G MinTmpDiskNode=0
   OverSubscribe=USER Contiguous=0 Licenses=(null) Network=(null)
   WorkDir=/home/a b
   Comment=TimeLimit=5 WorkDir=/x 
   StdOut=/home/a b/out
   TresPerJob=gres/gpu:4
   TresPerTask=cpu=2
   

";

const JSON: &str = r#"{"jobs": [{"job_id": 7, "array_job_id": {"set": true, "number": 7}, "array_task_string": "1-9%2",
"array_task_id": {"set": false, "number": 0}, "array_max_tasks": 2, "name": "my QOS=job", "user_name": "alice",
"user_id": 5001, "nice": 5, "qos": "normal", "job_state": ["PENDING"], "batch_flag": true, "time_limit": 1460,
"submit_time": 1893456000, "partition": "debug", "node_count": 3, "max_nodes": 4, "cpus": 16, "tasks": 8,
"cpus_per_task": 2, "threads_per_core": 1, "tres_req_str": "cpu=16,node=2", "tasks_per_node": 4,
"tasks_per_core": {"set": false, "infinite": true}, "memory_per_cpu": 1024, "shared": ["user"], "thread_spec": 32766,
"current_working_directory": "/home/a b", "comment": "TimeLimit=5 WorkDir=/x", "tres_per_job": "gres/gpu:4",
"tres_per_task": "cpu=2"}]}"#;

#[test]
fn a_job_reads_the_same_in_each_form() {
    let one_line = JOB.replace("\n   ", " ");
    let (with_returns, with_prompt) = (JOB.replace('\n', "\r\n"), format!("$ scontrol show job\n\n{JOB}"));
    for text in [JOB, &one_line, &with_returns, &with_prompt, &JOB.replace("\n   ", "\n"), JSON] {
        let (jobs, unreadable) = try_read(text, &Options::default()).unwrap();
        assert_eq!((jobs.len(), unreadable), (1, Vec::new()), "{text}");
        let job = &jobs[0];
        assert_eq!((&*job.id, &*job.user, &*job.name), ("7_[1-9%2]", "alice", "my QOS=job"));
        assert_eq!(job.submitted, Some(1_893_456_000));
        assert_eq!(
            job.show(&[
                Qos,
                Nodes,
                NodesUpTo,
                Tasks,
                TasksPerNode,
                TasksPerCore,
                CpusPerTask,
                ThreadsPerCore,
                ThreadSpec
            ]),
            "Qos=normal Nodes=2 NodesUpTo=4 Tasks=8 TasksPerNode=4 CpusPerTask=2 ThreadsPerCore=1"
        );
        assert_eq!(job.request.number(TimeLimit).zip(job.request.number(MemoryPerCpu)), Some((1460, 1024)));
        assert_eq!(
            job.show(&[
                Memory,
                Gres,
                GresPerJob,
                GresPerTask,
                Exclusive,
                ExclusiveMode,
                Nice,
                WorkDir,
                Comment
            ]),
            "GresPerJob=gpu:4 ExclusiveMode=user Nice=5 WorkDir=/home/a b Comment=TimeLimit=5 WorkDir=/x"
        );
    }
}

#[test]
fn a_long_queue_loses_no_job_and_a_damaged_record_only_itself() {
    let damaged =
        [JOB.replace("NumTasks=8", "NumTasks=many"), JOB[..JOB.find("NumNodes").unwrap()].to_owned()];
    let text = format!("{}{}{JOB}{}", JOB.repeat(1000), damaged[0], damaged[1]);
    let (jobs, unreadable) = try_read(text, &Options::default()).unwrap();
    assert_eq!((jobs.len(), jobs[1000].line), (1001, 1001 * 20 + 1));
    let why = Vec::from_iter(unreadable.iter().map(|row| row.why.split([':', ',']).next().unwrap()));
    assert_eq!(why, ["NumTasks is `many`", "the job has no NumNodes"]);
    assert_eq!(try_read("No jobs in the system\n", &Options::default()), Ok(Default::default()));
}

#[test]
fn a_size_may_have_decimals() {
    let text = JOB.replace("CPU=1G MinTmpDiskNode=0", "CPU=1.50G MinTmpDiskNode=2.50T");
    let (jobs, _) = try_read(text, &Options::default()).unwrap();
    assert_eq!(jobs[0].show(&[MemoryPerCpu, TmpDisk]), "MemoryPerCpu=1536 TmpDisk=2621440");
}
