//! What the words of `scontrol update` deliver.

use jobweir_policy::{Field, Job};

use super::{check, client, show};
use crate::Client;

fn update(client: Client, line: &str) -> String {
    match client.update(line, &Job::new().with(Field::TimeLimit, 60)) {
        Ok(job) => show(&job),
        Err(error) => format!("refused: {error}"),
    }
}

#[test]
#[rustfmt::skip]
fn keys_are_read_as_scontrol_reads_them() {
    let rows = [
        ("..", "scontrol update JobId=7 QOS=low part=a,b", "Qos=low Partition=a,b"),
        ("..", "Account=LAB WCKey=K Name=N", "Account=lab Name=N Wckey=k"),
        ("..", "a=lab f= l=x:2", "Account=lab Features= Licenses=x:2"),
        ("..", "numtasks 4 nice", "Tasks=4 Nice=100"),
        ("..23.02", "NumNodes=3k", "Nodes=3072"),
        ("23.02..", "NumNodes=3k", "Nodes=3072 NodesUpTo=3072"),
        ("..", "NumNodes=3-5 NumCPUs=8-16", "Nodes=3 NodesUpTo=5 CpusAtLeast=8"),
        ("..", "MinMemoryNode=5 MinMemoryCPU=0", "MemoryPerCpu=all"),
        ("..", "OverSubscribe=N Requeue=1", "Exclusive=true Requeue=true"),
        ("..", "Gres=gpu:2 TresPerNode=gres:nic TresPerJob=", "Gres=gpu:2,nic GresPerJob="),
        ("..23.11", "TresPerNode=gres:gpu:8,gres/gpu:1,gpu:2", "Gres=gpu:8"),
        ("23.11..", "TresPerNode=gres/gpu:8,gpu:2", "Gres=gpu:8"),
        ("..", "ReqCores=4 CoreSpec=1 ThreadSpec=2", "CoresPerSocket=4 ThreadSpec=2"),
        ("..", "CpusPerTres=gres/gpu:4", "CpusPerGpu=4"),
        ("..", "CpusPerTres=gres/gpu:a:4,gres/gpu:b:2 MemPerTres=gres/gpu:0", "CpusPerGpu=4 MemoryPerGpu=all"),
        ("..", "EndTime=now+1minute", "EndTime=1899801060"),
        ("..", "SiteFactor=3 StartTime=noon", "Begin=1899806400"),
        ("..", "Priority=9", "Nice=0"),
        ("..", "Comment='a b=c' Name=two words qos=low", "Qos=low Name=two words Comment=a b=c"),
        ("..", "TimeLimit=+1:00:00", "TimeLimit=120"),
        ("..", "TimeLimit-=15", "TimeLimit=45"),
        ("..", "TimeLimit=unlimited", "TimeLimit=unlimited"),
        ("..", "hold", "Hold=true"),
        ("..", "Priority=0", "Hold=true"),
        ("..", "scontrol release 7", "Hold=false"),
    ];
    check(&rows, update);
}

#[test]
#[rustfmt::skip]
fn a_wrong_update_is_refused() {
    let rows = [
        ("..", "job=7", "refused: the update changes nothing; give it as Key=value, such as `TimeLimit=30`"),
        ("..", "qos", "refused: `qos` should be of the form Key=value"),
        ("..", "Time=5", "refused: scontrol {release} cannot update a job's `Time`; did you mean `TimeLimit`?"),
        ("..23.02", "StdErr=e", "refused: scontrol 22.05 cannot update a job's `StdErr`"),
        ("..", "MinMemoryNode=4G", "refused: `MinMemoryNode` takes a whole number of MB, without a unit, not `4G`"),
        ("..", "Features+=a", "refused: `Features` cannot be changed with `+=`"),
        ("..", "TimeLimit=-61", "refused: cannot take 61 minutes from a time limit of 60"),
        ("..", "ReqNodeList=n[1-999999]", "refused: `ReqNodeList` takes a list of at most 100000 hosts, not `n[1-999999]`"),
        ("..", "hold qos=low", "refused: `hold` is an update of its own, and cannot be followed by `qos=low`"),
        ("..", "Name='a", "refused: a quote in `Name='a` is never closed"),
    ];
    check(&rows, update);
}

#[test]
fn only_an_administrator_sets_the_admin_comment() {
    assert!(update(client("24.11"), "AdminComment=a").starts_with("refused: only an administrator"));
    assert_eq!(update(Client { is_admin: true, ..client("24.11") }, "AdminComment=a"), "AdminComment=a");
}

#[test]
fn a_time_limit_that_is_not_there_cannot_be_shifted() {
    let error = client("24.11").update("TimeLimit=+5", &Job::new()).unwrap_err();
    assert_eq!(error.to_string(), "the job has no time limit to add to or take from");
}
