//! The same table as people and spreadsheets save it, and dates in every spelling.

use jiff::tz::TimeZone;
use jobweir_policy::Field::*;

use super::*;

/// 2024-03-14T15:09:00 UTC.
const SUBMITTED: i64 = 1_710_428_940;

#[test]
fn a_saved_table_reads_as_the_original() {
    let without_line = |text: &[u8]| Kept { line: 0, ..job(text) };
    let original = without_line(
        b"JobID|JobName|User|Submit|Timelimit|NNodes|ReqTRES\n\
          7|a, \"b\"|ann|2024-03-14T15:09:00|01:30:00|1024|cpu=2048,mem=1T\n\
          7.0|step||2024-03-14T15:09:00||1|\n",
    );
    let comma = "JobID,JobName,User,Submit,Timelimit,NNodes,ReqTRES\r\n\
                 7,\"a, \"\"b\"\"\",ann,3/14/2024 3:09 PM,1:30:00 AM,\"1,024\",\"cpu=2048,mem=1T\"\r\n\
                 7,step,,3/14/2024 3:09 PM,,1,\r\n";
    let semicolon = "\u{feff}Jobs in March;;;;;;;\n;;;;;;;\nJobID;JobName;User;Submit;Timelimit;NNodes;ReqTRES;\n\
                     7;\"a, \"\"b\"\"\";ann;14.03.2024 15:09;01:30;1.024;cpu=2048,mem=1T;\n;;;;;;;\n\n";
    let tab = "JobID\tJobName\tUser\tSubmit\tTimelimit\tNNodes\tReqTRES\r\n\
               7\ta, \"b\"\tann\t45365.63125\t0.0625\t1024.0\tcpu=2048,mem=1T\r\n";
    let quoted = "\"JobID\",\"JobName\",\"User\",\"Submit\",\"Timelimit\",\"NNodes\",\"ReqTRES\"\r\
                  \"7\",\"a, \"\"b\"\"\",\"ann\",\"2024-03-14 15:09\",\"1:30:00\",\"1024\",\"cpu=2048,mem=1T\"\r";
    let utf16 = format!("\u{feff}{tab}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for saved in [comma.as_bytes(), semicolon.as_bytes(), tab.as_bytes(), quoted.as_bytes(), &utf16] {
        assert_eq!(without_line(saved), original, "{}", String::from_utf8_lossy(saved));
    }
}

#[test]
fn a_quoted_cell_may_have_line_breaks_but_an_open_quote_spares_the_next_row() {
    let (jobs, unreadable) = read("JobID,JobName,NNodes\n1,\"a\n\nb\",1\n2,\"c\n3,d\",1\n");
    let read: Vec<_> = jobs.iter().map(|job| (job.line, job.name.as_str())).collect();
    assert_eq!(read, [(2, "a\n\nb"), (6, "d\"")]);
    assert_eq!(unreadable.iter().map(|row| row.line).collect::<Vec<_>>(), [5]);
}

#[test]
fn sacct_with_commas_for_delimiters_is_realigned() {
    let job = job("JobID,ReqTRES,Timelimit\n1,cpu=4,mem=1G,node=2,01:00:00\n");
    assert_eq!(job.show(&[Nodes, Tasks, TimeLimit]), "Nodes=2 Tasks=4 TimeLimit=60");
}

#[test]
fn dates_may_be_spelled_in_many_ways() {
    let submitted =
        |date: &str| jobs_with(format!("JobID|Submit\n1|{date}\n"), &reading(&[Qos]))[0].submitted;
    for date in [
        "2024-03-14T15:09:00",
        "1710428940",
        "2024-03-14T16:09:00+0100",
        "2024-03-14 10:09:00.000 -05:00",
        "2024-03-14T15:09:00Z",
        "2024/03/14 15:09",
        "20240314150900",
        "14/03/24 15:09",
        "Thu Mar 14 15:09:00 2024",
        "14-Mar-2024 03:09:00 pm",
        "March 14, 2024 15:09",
    ] {
        assert_eq!(submitted(date), Some(SUBMITTED), "{date}");
    }
    for date in ["Unknown", "None", "Ystday 15:09", "14 Mar 15:09", "Thu 15:09", "15:09:00"] {
        assert_eq!(submitted(date), None, "{date}");
    }
    assert!(read("JobID|Submit\n1|2024-13-45T00:00:00\n").1[0].why.ends_with("not a date"));
}

#[test]
fn the_order_of_day_and_month_is_never_guessed() {
    let shown = jobs("JobID,Submit\n1,03/04/2024 15:09\n2,03/14/2024 15:09\n");
    assert_eq!(shown[0].submitted, Some(SUBMITTED - 10 * 86_400));

    let unsure = "JobID,Submit\n1,03/04/2024 15:09\n";
    assert_eq!(jobs_with(unsure, &reading(&[Qos]))[0].submitted, None);
    assert!(
        Reader::new(unsure.as_bytes(), &reading(&[Qos])).unwrap().notices()[0].contains("`03/04/2024 15:09`")
    );
    assert!(try_read(unsure, &reading(&[Now])).unwrap().1[0].why.contains("the policy reads the time"));
}

#[test]
fn local_times_follow_the_changes_of_clock() {
    let time_zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
    let start = jiff::civil::date(2024, 3, 29).at(0, 30, 0, 0);
    let times: Vec<_> = start.series(jiff::Span::new().hours(1)).take(24 * 220).collect();
    let rows: String = times.iter().map(|time| format!("1|{time}\n")).collect();
    let expected = times.iter().map(|time| Some(time_zone.to_timestamp(*time).unwrap().as_second()));
    let jobs = jobs_with(rows, &Options { time_zone: time_zone.clone(), ..columns("jobid,submit") });
    assert!(jobs.iter().map(|job| job.submitted).eq(expected));
}
