//! A table that is a column of a CSV file, as programs and spreadsheets save one.

use jobweir_policy::Policy;

use crate::files::{OneFile, table};
use crate::mistakes::briefly;
use crate::site::check;

const BANK: &str = "bank.csv, Key: Account, Column: Left";

#[test]
fn every_way_to_save_it_gives_the_same_table() {
    let files = [
        "Account,Granted,Left\nm1,9,5\nm2,9,0\n",
        "Left;Account\r\n5;m1\r\n0;m2",
        "\u{feff}account\tleft\t\t\nm1\t5\t\t\n\t\t\t\nm2\t0\t\t\n",
        "GPU hours, January\n\nAccount|Note|Left|\nm1|a, b|5|\nm2||0|\n",
        "\"Account\",\"Note\",\"Left\"\n\"m1\",\"two\nlines\",\"5\"\n m2 ,x, 0 \n\n",
    ];
    check(&files.map(|file| ([file], "m1=5 m2=0")), |[file]| table(BANK, file));
    assert_eq!(table("bank.csv, Column: Left", files[0]), "m1=5 m2=0");
    assert_eq!(table("bank.csv, Key: Account", files[1]), "m1= m2=");
}

#[test]
fn a_bad_row_is_told_with_its_line() {
    let policy = "tables: {t: {File: bank.csv, Column: Left}}
preprocess: [{Requirements: {RequireHolds: 't[Account] > 0'}}]";
    for (rows, words) in [
        ("m2", "has 1 cell"),
        ("m2,1,000", "has 3 cells"),
        (",5", "has no name"),
        ("m2,", "has no `Left`"),
        ("m2,lots", "lots"),
        ("m1,6", "m1"),
        ("m2,\"5", "a quote that is not closed"),
    ] {
        let file = format!("Account,Left\nm1,5\n\n{rows}\nm3,5\n");
        let found = briefly(&Policy::load("policy.yaml", policy, &mut OneFile(&file)).unwrap_err());
        assert!(found.starts_with("4:") && found.contains(words), "{rows}: {found}");
    }
    assert!(table(BANK, "Project,Left\nm1,5\n").contains("has no header with `Account` and `Left`"));
}
