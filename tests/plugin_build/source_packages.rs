//! A source package gives the headers as its patches leave them.

use super::site::Site;

/// Each applies only after the one before it.
const PATCHES: [(&str, &str, &str); 2] = [("z.patch", "as released", "once"), ("a.patch", "once", "twice")];

/// Packs the folder `debian` and the tarball into `slurm-wlm_24.05.3-1.dsc`.
const MAKE_DSC: &str = r"
cp slurm-24.05.3.tar.bz2 slurm-wlm_24.05.3.orig.tar.bz2
cp -r slurm-24.05.3 work; mkdir -p work/debian/source work/debian/patches; cp *.patch work/debian/patches
cd work/debian
echo '3.0 (quilt)' >source/format
printf 'z.patch\na.patch\n' >patches/series
printf 'Source: slurm-wlm\nMaintainer: A <a@example.org>\n\nPackage: slurm-wlm\nArchitecture: any\n' >control
printf 'slurm-wlm (24.05.3-1) unstable; urgency=low\n\n  * Test.\n\n' >changelog
echo ' -- A <a@example.org>  Mon, 01 Jan 2024 00:00:00 +0000' >>changelog
cd ../..; dpkg-source -b work";

fn site() -> Site {
    let site = Site::new();
    for (name, old, new) in PATCHES {
        site.0
            .write(name, format!("--- a/slurm/slurm.h\n+++ b/slurm/slurm.h\n@@ -1 +1 @@\n-{old}\n+{new}\n"));
    }
    site.shell("tar -cjf slurm-24.05.3.tar.bz2 slurm-24.05.3");
    site
}

/// Makes `NAME.rpm`, with `rpmbuild` and these options.
fn make_rpm(site: &Site, name: &str, options: &str, spec: &str) {
    let (head, prep) = spec.split_once("%prep").unwrap();
    let tags = "Version: 24.05.3\nRelease: 1\nSummary: s\nLicense: GPL\nSource: slurm-24.05.3.tar.bz2";
    site.0.write("slurm.spec", format!("Name: {name}\n{tags}\n{head}\n%description\n%prep{prep}\n%files\n"));
    site.shell(&format!(
        r#"rpmbuild -D "_topdir $PWD/top" -D "_sourcedir $PWD" --nodeps {options} slurm.spec
           mv "$(find top -name '*.rpm')" {name}.rpm"#
    ));
}

#[test]
#[ignore = "needs bzip2 and rpmbuild"]
fn a_source_rpm_has_the_patches_that_its_spec_applies() {
    let site = site();
    site.builds("slurm-24.05.3.tar.bz2", "as released");
    for (spec, header) in [
        ("%prep\n%setup", "as released"),
        ("Patch0: z.patch\nPatch1: a.patch\nBuildRequires: absent\n%prep\n%autosetup -p1", "twice"),
        ("Patch0: z.patch\nPatch1: a.patch\n%prep\n%setup\n%patch -P 0 -p1", "once"),
        ("%prep\n%setup\nsed -i s/released/edited/ slurm/slurm.h", "as edited"),
    ] {
        make_rpm(&site, "slurm", "-bs", spec);
        site.builds("slurm.rpm", header);
    }
    site.shell("mv slurm.rpm 'a [b].src.rpm'");
    site.builds("'a [b].src.rpm'", "as edited");
}

#[test]
#[ignore = "needs bzip2 and rpmbuild"]
fn patches_that_were_given_to_schedmds_spec_on_the_command_line_count_too() {
    let site = site();
    let spec = r#"%{lua: for name in rpm.expand("%{?patch}"):gmatch("%S+") do print("Patch: " .. name .. "\n") end}
%prep
%autosetup -p1"#;
    make_rpm(&site, "slurm", "-bs --define 'patch z.patch a.patch'", spec);
    site.builds("slurm.rpm", "twice");
}

#[test]
#[ignore = "needs bzip2 and rpmbuild"]
fn a_wrong_or_damaged_rpm_changes_nothing() {
    let site = site();
    make_rpm(&site, "munge", "-bs", &format!("%prep\ntouch {}", site.path("ran").display()));
    site.refuses("munge.rpm", "it is a package of `munge`, not of Slurm");
    make_rpm(&site, "slurm", "-bb", "%prep");
    site.refuses("slurm.rpm", "use the `.src.rpm`");
    make_rpm(&site, "slurm", "-bs", "Patch0: a.patch\n%prep\n%autosetup -p1");
    site.refuses("slurm.rpm", "`rpmbuild` failed");

    make_rpm(&site, "slurm", "-bs", "%prep\n%setup");
    site.shell(
        "head -c 1000 slurm.rpm >cut.rpm; head -c -50 slurm.rpm >nearly.rpm; echo $PWD/slurm.rpm >list.rpm",
    );
    for file in ["cut.rpm", "nearly.rpm", "list.rpm"] {
        site.refuses(file, &format!("cannot unpack `{file}`"));
    }
    site.install_slurm("24.05.4");
    site.refuses("slurm.rpm", "`slurm.rpm` is the source of Slurm 24.05.3, but");
}

#[test]
#[ignore = "needs bzip2 and dpkg-source"]
fn a_debian_source_package_has_its_patches_and_must_be_whole() {
    let (site, dsc) = (site(), "slurm-wlm_24.05.3-1.dsc");
    site.shell(MAKE_DSC);
    site.builds(dsc, "twice");
    site.refuses("slurm-wlm_24.05.3-1.debian.tar.xz", "does not hold Slurm's source");
    for damage in ["truncate -s -1", "rm"] {
        site.shell(&format!("{damage} slurm-wlm_24.05.3.orig.tar.bz2"));
        site.refuses(dsc, "`dpkg-source` failed");
    }
}
