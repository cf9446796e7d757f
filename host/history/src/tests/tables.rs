//! `sacct -P`: its columns, its unescaped texts and its damaged rows.

use jobweir_policy::Field::*;

use super::*;
use crate::limits::RECORD_BYTES;

#[test]
fn columns_come_from_the_header_or_the_option() {
    let delimited = |delimiter: &str, options| Options { delimiter: Some(delimiter.to_owned()), ..options };
    let cases = [
        ("JobID|User|Timelimit\n7|ann|01:00:00\n", Options::default()),
        ("timelimit|USER|Job ID\n01:00:00|ann|7", Options::default()),
        ("JobID|User|Timelimit|\n7|ann|01:00:00|\n", Options::default()),
        ("JobID|Novelty|User|Timelimit\n7|x|ann|01:00:00\n", Options::default()),
        ("JobID^|^User^|^Timelimit\n7^|^ann^|^01:00:00\n", Options::default()),
        ("JobID | User | Timelimit\n7 | ann | 01:00:00\n", Options::default()),
        ("JobID|User|Timelimit\n7|ann|01:00:00\n", columns("jobid,account")),
        ("7|ann|01:00:00\n", columns("job%20,us,time%-12")),
        ("7|ann|01:00:00|\n", columns("JobIDRaw,User,Timelimit")),
        ("7\tann\t60\n", columns("jobid,user,timelimitraw")),
        ("7@@ann@@01:00:00\n", delimited("@@", columns("jobid,user,timelimit"))),
    ];
    for (text, options) in cases {
        let read: Vec<_> = jobs_with(text, &options)
            .iter()
            .map(|job| format!("{} {} {}", job.id, job.user, job.show(&[TimeLimit])))
            .collect();
        assert_eq!(read, ["7 ann TimeLimit=60"], "{text}");
    }
}

#[test]
fn what_is_no_history_gets_advice() {
    let cases = [
        ("JobID     JobName \n--------- ------- \n7         a+ \n", Options::default(), "again with `-P`"),
        ("7         relax \n", columns("jobid,jobname"), "run sacct with `-P`"),
        ("7|ann\n", Options::default(), "give them with `--columns`"),
        ("7|ann\n", columns("jobid,timelimt"), "did you mean `Timelimit`?"),
        ("7|ann\n", columns("all"), "other columns in each release"),
        ("7|a|b\n8|a|b\n9|a|b\n", columns("jobid,user"), "names 2 columns, but the rows have 3"),
        ("PK\x03\x04\0\0", Options::default(), "save the sheet as CSV"),
        ("{\"nodes\": []}", Options::default(), "no list of `jobs`"),
        ("TRESUsageInAve   TRESUsageInMax\nUID   User\n", Options::default(), "this is neither"),
        ("Dear all", Options::default(), "it starts with `Dear all`"),
    ];
    for (text, options, advice) in cases {
        let error = try_read(text, &options).unwrap_err();
        assert!(error.contains(advice), "{text}: {error}");
    }
    assert_eq!(jobs(""), []);
}

#[test]
fn steps_are_not_jobs() {
    let text = "JobID|User\n7|ann\n7.batch|\n7.0|\n8_1|bo\n8_1.extern|\n8_[2-9%2]|bo\n8_[11,13,...]|bo\n9+1|cy\n9+1.0|\n";
    assert_eq!(ids(&jobs(text)), ["7", "8_1", "8_[2-9%2]", "8_[11,13,...]", "9+1"]);
    assert_eq!(jobs(text)[2].show(&[Array]), "Array=2-9%2");
    assert_eq!(job("JobName|User|NNodes\nrelax|ann|2\nbatch||1\nvasp||2\n").name, "relax");
}

#[test]
fn joined_files_may_repeat_or_change_the_header() {
    let text = "JobID|User|Account\n1|ann|m1\nJobID|User|Account\n2|bo|m2\n\u{feff}jobid|user|account\n\
                Account|JobID|User|\nm3|3|cy|\n";
    let read: Vec<_> =
        jobs(text).iter().map(|job| format!("{} {} {}", job.line, job.user, job.show(&[Account]))).collect();
    assert_eq!(read, ["2 ann Account=m1", "4 bo Account=m2", "7 cy Account=m3"]);
}

#[test]
fn rows_above_the_header_are_no_title() {
    let (jobs, unreadable) = read("March|2024\n1|ann|m1|low\nJobID|User|Account\n2|bo|m2\n");
    assert_eq!(ids(&jobs), ["2"]);
    assert_eq!(unreadable.iter().map(|row| row.line).collect::<Vec<_>>(), [2]);
}

#[test]
fn texts_may_hold_delimiters_and_line_breaks() {
    let header = "JobID|JobName|User|Timelimit|Constraints|Priority|Comment|AdminComment|WorkDir|SubmitLine|QOSREQ|Licenses";
    let cases = [
        ["a|b", "", "", "/w", "sbatch job.sh"],
        ["a\nb", "knl|haswell", "", "/w", "sbatch job.sh"],
        ["|", "", "x|y", "/w", "sbatch job.sh"],
        ["a", "", "one\n\ntwo|three\nfour", "/w", "sbatch job.sh"],
        ["b|c\nd", "", "", "/w", "sbatch -J b|c|e\nd job.sh"],
        ["a", "", "", "/w|x", "sbatch -D /w|x job.sh"],
        ["wrap", "", "", "/w", "sbatch --wrap ls|sort|uniq\nexit 3"],
        ["wrap", "", "", "/w", "sbatch --wrap true ||\nfalse\n"],
        ["a b|c", "[a|b]", "x|y", "/w", "sbatch -J a b|c -C [a|b] --comment=x|y job.sh"],
    ];
    for [name, features, comment, dir, line] in cases {
        let plain = |id| format!("{id}|x|bo|00:05:00||1|||/w|sbatch job.sh||");
        let row = format!("2|{name}|ann|01:00:00|{features}|1|{comment}||{dir}|{line}|low|db");
        let jobs = jobs(format!("{header}\n{}\n{row}\n{}\n", plain(1), plain(3)));
        assert_eq!(ids(&jobs), ["1", "2", "3"], "{row}");
        let text = |field| jobs[1].request.text(field).map_or("", |text| text.as_str());
        assert_eq!(
            [Name, Features, Comment, WorkDir, Qos, Licenses].map(text),
            [name, features, comment, dir, "low", "db"]
        );
        assert_eq!(jobs[2].line, 4 + row.matches('\n').count() as u64);
    }
}

#[test]
fn a_text_may_come_before_the_id() {
    let jobs =
        jobs("Account|Comment|JobID|Timelimit\nm1|a|b|1|01:00:00\nm1|a\nb|2|01:00:00\nm1||3|01:00:00\n");
    let comments: Vec<_> = jobs.iter().map(|job| job.show(&[Comment])).collect();
    assert_eq!(comments, ["Comment=a|b", "Comment=a\nb", ""]);
}

#[test]
fn an_ambiguous_row_is_reported_if_the_doubt_matters() {
    let text = "JobID|JobName|Comment|Timelimit\n1|a|b|c|01:00:00\n";
    assert_eq!(ids(&jobs_with(text, &reading(&[TimeLimit]))), ["1"]);
    let (jobs, unreadable) = try_read(text, &reading(&[Comment])).unwrap();
    assert_eq!(jobs, []);
    assert!(unreadable[0].why.contains("a `|` may be part of JobName or of Comment"), "{unreadable:?}");
}

#[test]
fn a_bad_row_is_reported_and_spares_its_neighbours() {
    let long = format!("2|{}|2|01:00:00|sbatch job.sh", "x".repeat(3 * RECORD_BYTES));
    let cases = [
        ("2|a|many|01:00:00|sbatch job.sh", "NNodes is `many`, which is not a count"),
        ("2|a|2|soon|sbatch job.sh", "Timelimit is `soon`, which is not a time limit"),
        ("two|a|2|01:00:00|sbatch job.sh", "JobID is `two`, which is not a job's id"),
        ("2|a|2", "the table has 5 columns, and this line has 3"),
        ("sacct: error: no connection", "this line has 1; it may be the rest of the SubmitLine above"),
        (&long, "the record is longer than 256 KiB"),
    ];
    for (row, why) in cases {
        let good = |id| format!("{id}|a|2|01:00:00|sbatch job.sh");
        let (jobs, unreadable) =
            read(format!("JobID|JobName|NNodes|Timelimit|SubmitLine\n{}\n{row}\n{}\n", good(1), good(3)));
        assert_eq!(jobs.iter().map(|job| job.line).collect::<Vec<_>>(), [2, 4], "{why}");
        let [bad] = &unreadable[..] else { panic!("{why}: {unreadable:?}") };
        assert!(
            bad.line == 3 && bad.why.contains(why) && row.starts_with(bad.text.trim_end_matches('…')),
            "{bad:?}"
        );
    }
}

#[test]
fn batches_end_between_records() {
    let row =
        |id: usize| format!("{id}|{}\n{}|ann|01:00:00\n", "a".repeat(200 + id % 97), "b".repeat(id % 300));
    let text: String =
        ["JobID|JobName|User|Timelimit\n".to_owned()].into_iter().chain((1..=2500).map(row)).collect();
    assert!(Reader::new(text.as_bytes(), &Options::default()).unwrap().count() > 2);
    assert!(jobs(text).iter().map(|job| job.line).eq((1..=2500).map(|id| 2 * id)));
}

#[test]
fn ids_may_have_been_replaced_by_hashes() {
    assert_eq!(ids(&jobs("JobID|JobName|NNodes\nj9f|a|b|1\nj9f.batch|batch|1\nk22|c|1\n")), ["j9f", "k22"]);
}

#[test]
fn fields_without_a_column_are_named() {
    let options = reading(&[Qos, Nodes, Features, Script, Dependency, Now, Cpus]);
    let reader = Reader::new("JobID|QOS|AllocTRES\n".as_bytes(), &options).unwrap();
    assert_eq!(reader.missing(), [Features, Script, Dependency, Now]);
}
