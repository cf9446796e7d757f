//! The small languages inside values.

use jobweir_policy::Kind;
use jobweir_policy::syntax::pattern::Pattern;
use jobweir_policy::syntax::{hosts, resources};

use crate::site::check;

#[test]
fn times_and_sizes_are_spelled_as_sbatch_spells_them_or_with_a_unit() {
    let read = |kind: Kind, texts: &str| {
        let value = |text| kind.parse(text).map_or("-".into(), |value| kind.show(&value));
        texts.split(' ').map(value).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        read(Kind::Minutes, "30 1:01 4:00:00 2-0 1-2:03 1-0:0:1 90m 4h 2d UNLIMITED"),
        "30 2 240 2880 1563 1441 90 240 2880 unlimited"
    );
    assert_eq!(
        read(Kind::Minutes, "-1 1.5h 1:2:3:4 1- 9223372036854775807 9999999999999999d"),
        "- - - - - -"
    );
    assert_eq!(
        read(Kind::Megabytes, "4096 4G 4gb 1TiB 1025K all 4.5G 4B 99999999999T"),
        "4096 4096 4096 1048576 2 all - - -"
    );
    assert_eq!(read(Kind::Fraction, "0.5 .25 1 0.0000001 1/2"), "0.5 0.25 1 - -");
}

#[test]
fn lua_patterns_match_as_in_lua() {
    let cases = [
        (["%d+", "ab12c3"], "12"),
        (["a.-b", "aXbYb"], "aXb"),
        (["a.*b", "aXb\nb"], "aXb\nb"),
        (["^b", "a\nb"], "no match"),
        (["a$b^", "a$b^"], "a$b^"),
        (["a|b", "a"], "no match"),
        (["[%w_-]+", "é a_-1"], "a_-1"),
        (["[^]]+", "]ab]"], "ab"),
        (["%.%%%S", "a.%b"], ".%b"),
        (["*a**", "*aa*"], "*aa*"),
        (["%z", "z"], "no match"),
    ];
    check(&cases, |[pattern, text]| {
        Pattern::lua(pattern).unwrap().capture(text, 0).unwrap_or("no match".into())
    });
    for pattern in ["(", ")", "[a", "%", "()", "%f[a]"] {
        assert!(Pattern::lua(pattern).is_err(), "{pattern}");
    }
}

#[test]
fn a_shell_pattern_matches_the_whole_text() {
    let cases = [
        (["a?c", "aéc"], "true"),
        (["a", "a\n"], "false"),
        (["[!a-c]*", "d."], "true"),
        (["[[:digit:]]", "7"], "true"),
        (["a\\*", "ab"], "false"),
        (["[a", "[a"], "true"),
    ];
    check(&cases, |[pattern, text]| Pattern::glob(pattern).unwrap().is_match(text).to_string());
}

#[test]
fn resources_are_counted_as_slurm_reads_them() {
    let cases = [
        (["a,a:2;a=3|ab:9"], "6"),
        (["a:t:2k"], "2048"),
        (["a:1kb"], "1000"),
        (["a:+4"], "4"),
        (["a: 4"], "4"),
        (["a:"], "0"),
        (["a:1g.5gb"], "1"),
    ];
    check(&cases, |[list]| resources::count(list, "a").to_string());
}

#[test]
fn the_last_of_a_repeated_generic_resource_holds() {
    let cases = [
        (["gpu:7,nic,gpu"], "gpu,nic"),
        (["gpu:2,gpu:0"], "gpu:2"),
        (["gpu:0,gpu=3"], "gpu=3"),
        (["gpu:a:1,gpu:b:2,gpu:a:4"], "gpu:a:4,gpu:b:2"),
        (["gpu:a:1,gpu:b:2,nic:0"], "as it is"),
    ];
    check(&cases, |[list]| resources::without_repeats(list).unwrap_or_else(|| "as it is".to_owned()));
    assert_eq!(resources::per_gpu("gres/gpu:1,gres/gpu:8,gres/gpu:0"), Some(8));
}

#[test]
fn host_lists_expand_as_in_slurm() {
    let cases = [
        (["n[08-10],m"], "n08 n09 n10 m"),
        (["r[1-2]n[1,3] x"], "r1n1 r1n3 r2n1 r2n3 x"),
        (["n[2-1]"], "is not a host list"),
        (["n[0-18446744073709551615]"], "names more than 100000 hosts"),
        (["n[1-1000]m[1-1000]"], "names more than 100000 hosts"),
    ];
    check(&cases, |[list]| {
        hosts::expand(list).map_or_else(|error| error.to_string(), |hosts| hosts.join(" "))
    });
}
