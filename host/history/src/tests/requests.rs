//! Requests, from the columns, from SubmitLine and from the note.

use jobweir_policy::Field::*;

use super::*;

#[test]
fn columns_of_every_release_give_a_request() {
    let cases = [
        ("ReqNodes|NNodes", "8K|9000", "Nodes=8192"),
        ("ReqNodes|NNodes", "1.50K|1", "Nodes=1536"),
        ("ReqNodes|NNodes", "0.00K|3", "Nodes=3"),
        ("NCPUS|ReqTRES", "128|cpu=8,mem=62.50G,node=2", "Nodes=2 Tasks=8 Memory=32000"),
        ("ReqCPUS|NTasks", "8|2", "Tasks=2 CpusPerTask=4"),
        ("ReqMem|NNodes", "4000Mn|2", "Nodes=2 Memory=4000"),
        ("ReqMem|NNodes", "2Gc|2", "Nodes=2 MemoryPerCpu=2048"),
        ("ReqMem|NNodes", "2048000K|2", "Nodes=2 Memory=1000"),
        ("ReqMem|State", "0n|FAILED", ""),
        ("ReqMem|State", "2147486648Mn|FAILED", "MemoryPerCpu=3000"),
        ("ReqMem|State", "9223372036854779808Mn|FAILED", "MemoryPerCpu=4000"),
        ("ReqMem|ReqTRES", "8589934592Pn|mem=1G", "Memory=1024"),
        ("Timelimit|State", "2-12:00:00|FAILED", "TimeLimit=3600"),
        ("Timelimit|State", "30:00|FAILED", "TimeLimit=30"),
        ("Timelimit|State", "UNLIMITED|FAILED", "TimeLimit=unlimited"),
        ("Timelimit|State", "Partition_Limit|FAILED", ""),
        ("Timelimit|State", "INVALID|FAILED", ""),
        ("Timelimit|TimelimitRaw", "INVALID|600000", "TimeLimit=600000"),
        ("ReqTRES|State", "gres/gpu:a100=4,gres/gpu=4,node=2|FAILED", "Nodes=2 Gres=gpu:a100:2"),
        ("ReqTRES|State", "gres/gpu=3,license/db=2,node=2|FAILED", "Nodes=2 GresPerJob=gpu:3 Licenses=db:2"),
        ("ReqTRES|AllocTRES", "node=1|gres/gpu=4,node=1", "Nodes=1"),
        ("ReqTRES|State", "gres/gpumem=24,node=1|FAILED", "Nodes=1 Gres=gpumem:24"),
        ("AllocTRES|State", "gres/gpumem=24,node=1|FAILED", "Nodes=1"),
        ("ReqGRES|State", "gpu:k80:2,mic|FAILED", "Gres=gpu:k80:2,mic"),
        ("ReqGRES|State", "PER_JOB:gpu:2|FAILED", "GresPerJob=gpu:2"),
        ("QOS|QOSREQ|WCKey", "low|low,high|*usual", "Qos=low,high"),
    ];
    let fields =
        [Qos, Wckey, Nodes, Tasks, CpusPerTask, TimeLimit, Memory, MemoryPerCpu, Gres, GresPerJob, Licenses];
    for (header, row, request) in cases {
        let job = job(format!("JobID|{header}\n1|{row}\n"));
        assert_eq!((job.show(&fields).as_str(), job.recovery), (request, Recovery::Columns), "{row}");
    }
}

#[test]
fn a_submit_line_is_laid_over_the_columns() {
    let recorded = "Qos=big Tasks=8 TimeLimit=60 Memory=800";
    let cases = [
        ("sbatch job.sh", recorded, Recovery::Columns),
        ("sbatch --nodes=many job.sh", recorded, Recovery::Columns),
        (
            "/usr/bin/sbatch -q low job.sh -t 5",
            "Qos=low Tasks=8 TimeLimit=60 Memory=800",
            Recovery::SubmitLine,
        ),
        ("sbatch -J two words -t 5 job.sh", "Qos=big Tasks=8 TimeLimit=5 Memory=800", Recovery::SubmitLine),
        (
            "sbatch -c 4 --mem-per-cpu=100 job.sh",
            "Qos=big Tasks=2 CpusPerTask=4 TimeLimit=60 MemoryPerCpu=100",
            Recovery::SubmitLine,
        ),
        ("sbatch -n 4 job.sh", "Qos=big Tasks=4 CpusPerTask=2 TimeLimit=60 Memory=800", Recovery::SubmitLine),
        (
            "srun -q low --pty bash -i",
            "Qos=low Tasks=8 TimeLimit=60 Memory=800 Interactive=true",
            Recovery::SubmitLine,
        ),
        ("sbatch --wrap train -t 5", recorded, Recovery::SubmitLine),
        (
            "sbatch -t 5 --wrap=sleep 9 -t 60 -q low",
            "Qos=big Tasks=8 TimeLimit=5 Memory=800",
            Recovery::SubmitLine,
        ),
        (
            "sbatch -q low --export=ALL,OPTIONS=-v -t 5 -q high job.sh",
            "Qos=low Tasks=8 TimeLimit=60 Memory=800",
            Recovery::SubmitLine,
        ),
    ];
    for (line, request, recovery) in cases {
        let job = job(format!(
            "JobID|JobName|QOS|ReqCPUS|Timelimit|ReqMem|SubmitLine\n1|two words|big|8|01:00:00|800M|{line}\n"
        ));
        let shown =
            job.show(&[Qos, Tasks, CpusPerTask, TimeLimit, Memory, MemoryPerCpu, Interactive, Script]);
        assert_eq!((shown.as_str(), job.recovery), (request, recovery), "{line}");
        assert_eq!(job.show(&[Name]), "Name=two words");
    }
}

#[test]
fn each_component_takes_its_own_options() {
    let line = "sbatch -p cpu : -p gpu job.sh";
    let jobs = jobs(format!("JobID|Partition|SubmitLine\n5+0|x|{line}\n5+1|x|{line}\n"));
    assert_eq!(
        jobs.iter().map(|job| job.show(&[Partition])).collect::<Vec<_>>(),
        ["Partition=cpu", "Partition=gpu"]
    );
}

#[test]
fn a_component_without_its_offset_is_found_by_its_columns_or_left_to_them() {
    let line = "sbatch -p cpu -t 1 : -p gpu -t 2 : -p gpu -t 3 job.sh";
    let jobs = jobs(format!("JobID|Partition|SubmitLine\n5|cpu|{line}\n6|gpu|{line}\n"));
    let shown = Vec::from_iter(jobs.iter().map(|job| job.show(&[Partition, TimeLimit])));
    assert_eq!(shown, ["Partition=cpu TimeLimit=1", "Partition=gpu"]);
}

#[test]
fn the_note_is_trusted_above_all() {
    let note = r#"{"jobweir":{"v":1,"queue":"large","asked":{"Qos":"low","Partition":"a,b","Nodes":4,"Features":"x|y"},"wrote":{"Qos":"low_0","Comment":"ours"}}}"#;
    let job = job(format!(
        "JobID|JobName|QOS|Partition|Timelimit|ReqTRES|Comment|AdminComment|SubmitLine\n\
         1|relax|low_0|b|00:10:00|cpu=4,mem=4G,node=4|ours|checked {note}|sbatch -q high -d 9 job.sh\n"
    ));
    assert_eq!(
        job.show(Field::ALL),
        "Qos=low Partition=a,b Name=relax AdminComment=checked Dependency=9 Nodes=4 Features=x|y"
    );
    assert_eq!(job.recovery, Recovery::Note);
}

#[test]
fn an_update_that_slurm_refused_is_not_the_request() {
    let note = r#"{"jobweir":{"v":1,"asked":{"Qos":"high"},"before":{"Qos":["low_0","low","low_0"]}}}"#;
    let asked = |recorded| job(format!("JobID|QOS|AdminComment\n1|{recorded}|{note}\n")).show(&[Qos]);
    assert_eq!([asked("high"), asked("low_0")], ["Qos=high", "Qos=low"]);
}

#[test]
fn every_column_of_the_field_table_is_one_that_is_read() {
    for field in jobweir_policy::Field::ALL {
        let found = crate::reconstruct::sources(*field).unwrap_or_default();
        assert_eq!(found.len(), field.row().sacct.split_whitespace().count(), "{field:?}");
    }
}
