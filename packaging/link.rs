//! The build script that links the command and the library against the C library in `JOBWEIR_SYSROOT`, if that is set.
//!
//! `RUSTFLAGS` could do the same, but would compile every dependency again.

/// Tells cargo the linker's arguments.
pub fn main() {
    println!("cargo::rerun-if-env-changed=JOBWEIR_SYSROOT");
    let Some(sysroot) = std::env::var("JOBWEIR_SYSROOT").ok().filter(|path| !path.is_empty()) else { return };
    for argument in [
        format!("--sysroot={sysroot}"),
        // Debian's gcc would still take the start files and libraries of its own machine.
        format!("-B{sysroot}/usr/lib64"),
        format!("-L{sysroot}/usr/lib64"),
        format!("-L{sysroot}/lib64"),
        // A function that this C library lacks would otherwise show only when slurmctld loaded the library.
        "-Wl,-z,defs".into(),
        // If the sysroot has no libgcc_s, this machine's stands in, and what that needs is not our concern.
        "-Wl,--allow-shlib-undefined".into(),
    ] {
        println!("cargo::rustc-link-arg={argument}");
    }
}
