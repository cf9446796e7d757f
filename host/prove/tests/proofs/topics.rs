//! The stuff of random policies: for each topic, what a policy may say and what a user may ask.
//!
//! Between backticks stand alternatives, parted by semicolons.

pub struct Topic {
    /// Each is also a requirement, with `Require` in front.
    pub tests: &'static [&'static str],
    pub actions: &'static [&'static str],
    /// Options of sbatch.
    pub options: &'static [&'static str],
    /// Lines for `scontrol update`.
    pub updates: &'static [&'static str],
}

pub const PREAMBLE: &str = "version: 1
architectures: {knl: {CpusPerNode: 8}, hsw: {CpusPerNode: 4}}
tables:
  staff: [alice, a, m1]
  limit: {a: 2, b: 4, m1: 30}
  route: {a: b, m1: a, alice: m2}
";

pub const CLUSTER: &str = "version: 1
name: test
partitions:
  a: {Default: true, MaxTime: 60, DefaultTime: 10, CpusPerNode: 4}
  b: {MaxTime: 30, CpusPerNode: 8}
qos:
  a: {MaxWall: 20}
accounts:
  m1: {Parent: m2}
users:
  alice: {Uid: 5001, Groups: [hpc], DefaultAccount: m1, DefaultQos: a}
  oper: {Uid: 5002, Groups: [hpc, ops], Admin: true}
";

/// The tests of a call, which any policy may use.
pub const CALLS: &[&str] = &[
    "Event: `submit;update`",
    "Event: submit",
    "`User;Actor`: `alice;root;{Table: staff}`",
    "ActorIsAdmin: `true;false`",
    "Groups: `hpc;ops;None`",
];

pub const TOPICS: &[Topic] = &[
    Topic {
        tests: &[
            "`;;;Asked;Request;Record`Qos: `a;b;c;[a, b];None;[b, None]`",
            "`;Asked;Request;Record`QosSpecified: `true;false`",
            "`;Asked`Qos`RegexMatch;Glob`: '`a;^a;a*;b$;_`'",
            "Qos: {Table: `staff;limit`}",
        ],
        actions: &["`Execution;Default;Add;Remove`Qos: `a;b;c`", "ExecutionQos: `None;'a,b';'${Qos}_x'`"],
        options: &["-q a", "-q b", "-q c", "-q a,b", "-q b,c,a"],
        updates: &["QOS=a", "QOS=b", "QOS=c", "QOS=b,a"],
    },
    Topic {
        tests: &[
            "`;;;Asked;Request;Record`Partition: `a;b;c;[a, b];None`",
            "`;Asked;Request;Record`PartitionSpecified: `true;false`",
            "`;Request`PartitionGlob: '`a*;*b;?`'",
            "`Min;Max`PartitionMaxTime: `30;45`",
        ],
        actions: &[
            "`Execution;Default;Add;Remove`Partition: `a;b;c;'a,b'`",
            "ExecutionPartition: `None;'${route[Partition]}'`",
            "`Cap;Floor`TimeLimit: '${`PartitionMaxTime;limit[Partition]`}'",
            "ExecutionComment: '${`;Asked`Partition}'",
        ],
        options: &["-p a", "-p b", "-p c", "-p a,b", "-p c,b,a"],
        updates: &["Partition=a", "Partition=b", "Partition=c", "Partition=b,a"],
    },
    Topic {
        tests: &[
            "`Min;Max``;;;Asked;Request;Record`Nodes: `1;2;3;4`",
            "`;Asked;Request`Nodes: `1;2;None`",
            "NodesMultipleOf: `2;3`",
            "Holds: 'Nodes `+;-;*;/` `1;2;3` `<;>=;==;!=` `1;2;4`'",
        ],
        actions: &[
            "`Execution;Default;Cap;Floor`Nodes: `1;2;3`",
            "`Execution;Execution;Default;Cap`Nodes: '${Nodes `+;-;/` 2}'",
        ],
        options: &["-N 1", "-N 2", "-N 3", "-N 5", "-N 2-4"],
        updates: &["NumNodes=1", "NumNodes=2", "NumNodes=4", "NumNodes=1-3"],
    },
    Topic {
        tests: &[
            "`Min;Max``;;;Asked;Request;Record`TimeLimit: `10;20;30;60`",
            "`;Asked;Request`TimeLimit: `30;None;unlimited`",
            "Holds: 'TimeLimit `<;>;<=` `RecordTimeLimit;AskedTimeLimit;PartitionMaxTime`'",
        ],
        actions: &[
            "`Execution;Default;Cap;Floor`TimeLimit: `10;30;60`",
            "`Execution;Execution;Default;Cap`TimeLimit: '${`TimeLimit / 2;TimeLimit - 10;min(TimeLimit, 20)`}'",
            "ExecutionTimeLimit: `None;unlimited`",
        ],
        options: &["-t 10", "-t 20", "-t 30", "-t 61", "-t 0"],
        updates: &["TimeLimit=10", "TimeLimit=30", "TimeLimit=61", "TimeLimit=UNLIMITED"],
    },
    Topic {
        tests: &[
            "`;;Asked;Request;Record`Account: `m1;m2;M1;None`",
            "AccountAncestor: `m1;m2`",
            "Account: {Table: `staff;route`}",
            "AccountRegexMatch: '`^m%d$;1;^x`'",
        ],
        actions: &[
            "`Execution;Default`Account: `m1;m2;'${User}';'${route[User]}'`",
            "Execution`Comment;Qos`: '`a;b`_${Account}'",
        ],
        options: &["-A m1", "-A M2", "-A x"],
        updates: &["Account=m1", "Account=m2", "Account=x"],
    },
    Topic {
        tests: &[
            "`;;Asked;Request;Record`Gres: `gpu;gpu:v100;gpu:1;nic;None`",
            "`Min;Max``Gres[gpu];Gres[nic];Gres[gpu:v100];GpusPerNode`: `0;1;2`",
            "GpuType: `v100;a100;None`",
            "GresGlob: '`gpu*;n*`'",
        ],
        actions: &[
            "`Execution;Default;Add`Gres: `gpu:1;gpu:v100:2;nic:1;nic:0;'gpu:2,gpu:1'`",
            "RemoveGres: `gpu;nic`",
            "ExecutionGres: `None;'nic:${Gres[gpu]}'`",
        ],
        options: &[
            "--gres=gpu",
            "--gres=gpu:1",
            "--gres=gpu:v100:2",
            "--gres=nic:1",
            "--gres=gpu:3,nic:0",
            "--gres=gpu:3,gpu:1",
        ],
        updates: &["Gres=gpu:1", "Gres=gpu:v100:2,nic:1", "Gres=nic:1", "Gres=gpu:0"],
    },
    Topic {
        tests: &[
            "`;;Asked;Request;Record`Licenses: `x;y;[x, y];None`",
            "Holds: 'Licenses[x] `<;>;==` `1;2;Licenses[y]`'",
        ],
        actions: &["`Execution;Default;Add`Licenses: `x;x:2;y:1;x:0`", "RemoveLicenses: `x;y`"],
        options: &["-L x", "-L x:2", "-L y:1", "-L x,y,x", "-L x:0", "-L x|y", "--tres-per-task=license/x:2"],
        updates: &["Licenses=x", "Licenses=y,x:2", "Licenses="],
    },
    Topic {
        tests: &[
            "`;;Asked;Request;Record`Features: `knl;hsw;big;None`",
            "Arch: `knl;hsw;None`",
            "ArchSpecified: `true;false`",
            "FeaturesGlob: '`k*;*g`'",
        ],
        actions: &["`Execution;Default`Arch: `knl;hsw`", "`Execution;Default;Add;Remove`Features: `knl;big`"],
        options: &["-C knl", "-C hsw", "-C big", "-C knl|hsw", "-C knl&big"],
        updates: &["Features=knl", "Features=hsw|big", "Features=big&knl", "Features="],
    },
    Topic {
        tests: &[
            "`;;Asked;Request;Record`Comment: `x;y;a;None`",
            "CommentRegexMatch: '`^x;y$;^(%a)%d`'",
            "`Min;Max`CommentLength: `1;2`",
        ],
        actions: &[
            "`Execution;Default`Comment: `x;y;'x${Comment}';'${1}';'${User}'`",
            "ExecutionComment: None",
        ],
        options: &["--comment=x", "--comment=y", "--comment=xy", "--comment=a1"],
        updates: &["Comment=x", "Comment=xy", "Comment="],
    },
    Topic {
        tests: &[
            "`Min;Max``Tasks;CpusPerTask;Cpus;RecordCpusPerTask`: `1;2;4`",
            "`Tasks;CpusPerTask`Specified: `true;false`",
        ],
        actions: &["`Execution;Default;Cap;Floor``Tasks;CpusPerTask`: `1;2;4`"],
        options: &["-n 1", "-n 3", "-c 2", "-n 2 -c 4", "--ntasks-per-node=2"],
        updates: &["NumTasks=1", "NumTasks=4", "CPUsPerTask=1", "CPUsPerTask=3", "NumCPUs=8", "NumTasks=0"],
    },
    Topic {
        tests: &[
            "`Min;Max``;Asked;Record``Memory;MemoryPerCpu`: `1G;2G`",
            "`Memory;MemoryPerCpu`: `all;None`",
            "`;Record``Exclusive;Oversubscribe;Requeue`: `true;false`",
        ],
        actions: &[
            "`Execution;Default;Cap;Floor``Memory;MemoryPerCpu`: `1G;2G`",
            "Execution`Exclusive;Oversubscribe;Requeue`: `true;false`",
        ],
        options: &[
            "--mem=1G --exclusive=user",
            "--mem=0 --exclusive",
            "--mem-per-cpu=3G",
            "--oversubscribe --no-requeue",
        ],
        updates: &["MinMemoryNode=3072", "MinMemoryCPU=1024", "OverSubscribe=yes", "Requeue=0"],
    },
    Topic {
        tests: &[
            "`;Asked;Request;Record`Reservation: `r;s;true;false`",
            "WorkDirUnder: `/home;/scratch;/scratch/a`",
            "`Min;Max``;Record`Nice: `0;5`",
        ],
        actions: &[
            "`Execution;Default`Reservation: `r;s`",
            "ExecutionReservation: None",
            "`Execution;Cap`Nice: `0;5`",
        ],
        options: &["--reservation=r", "--reservation=s --nice=9", "-D /scratch/a", "-D /scratch/a/.."],
        updates: &["ReservationName=r", "ReservationName=", "WorkDir=/scratch", "Nice=5"],
    },
    Topic {
        tests: &[
            "`;Asked;Record`NodeList: `n1;n2;None`",
            "ExcludeNodesGlob: '`n*;*2`'",
            "Env[MODE]: `fast;slow;None`",
            "Interactive: `true;false`",
        ],
        actions: &["`Execution;Default;Add;Remove``NodeList;ExcludeNodes`: `n1;n2;'n[1-2]'`"],
        options: &["-w n1", "-w n[1-3]", "-x n2", "-w n2 -x n1", "--export=ALL,MODE=fast"],
        updates: &["ReqNodeList=n2", "ReqNodeList=", "ExcNodeList=n[1-2]"],
    },
];
