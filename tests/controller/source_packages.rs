//! `jobweir plugin build FILE`, with no option, gives a controller its adapter.

use std::fs;

use super::failures::Rebuild;
use super::lab::on_both;

const POLICY: &str = "queues: {all: {Apply: {ExecutionQos: debug}}}";

/// Packs this Slurm's headers as SchedMD packs a release, and makes a source RPM of that with Slurm's own spec.
const PACK: &str = r#"
rm -rf packed; mkdir packed; cd packed
name=slurm-$(sed -n 's/^Version:\s*//p' ../../../source/slurm.spec | head -1)
(cd ../../../source; find META slurm.spec slurm src ! -name '*.c' -type f | tar -c --transform "s,^,$name/," -T -) |
    bzip2 -1 >"$name.tar.bz2"
HOME=$PWD rpmbuild --nodeps --define "_srcrpmdir $PWD" -ts "$name.tar.bz2"
"#;

#[test]
#[ignore = "needs real Slurm, bzip2 and rpmbuild"]
fn a_tarball_or_a_source_rpm_is_all_that_plugin_build_needs() {
    on_both(|controller| {
        let _rebuild = Rebuild(controller);
        controller.write("work/pack", PACK);
        controller.must("root", "sh -e pack");
        for file in ["*.tar.bz2", "*.src.rpm"] {
            fs::remove_file(controller.path("plugins/job_submit_jobweir.so")).unwrap();
            let ran = controller.run("root", &format!("sh -c 'jobweir plugin build packed/{file}'"));
            assert!(ran.status == 0 && ran.stderr.is_empty(), "{ran:?}");
            controller.enforce(POLICY);
            controller.confirm(controller.submit("alice", ""), "QOS=debug");
        }
    });
}
