//! Compiles and links one version of Lua with the runtime.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::HERE;

pub const HOW_TO_GET: &str = "\
to add that, get clang 22 for WebAssembly and run `make build` again:
  Debian: apt install clang-22 lld-22 libclang-rt-22-dev-wasm32 wasi-libc
  elsewhere: set CLANG to the bin/clang of a wasi-sdk, and CLANG_FLAGS to --target=wasm32-wasip1";

const COMPILING: [&str; 11] = [
    // Debian 12 has its C library under the target's old name.
    "--target=wasm32-wasi",
    "-Wno-deprecated",
    "-O2",
    // A Lua error is a `longjmp`, which this turns into an exception.
    "-mexception-handling",
    "-mllvm",
    "-wasm-enable-sjlj",
    "-mllvm",
    "-wasm-use-legacy-eh=false",
    // A float that is too large, such as `NO_VAL64`, then becomes the integer that it does on x86-64.
    "-mno-nontrapping-fptoint",
    "-DLUA_USER_H=\"configuration.h\"",
    "-DLUA_COMPAT_5_3",
];

/// With the stack first in memory, overflowing it traps and overwrites nothing.
const LINKING: [&str; 4] =
    ["-mexec-model=reactor", "-Wl,--stack-first", "-Wl,-z,stack-size=524288", "-Wl,--strip-debug"];

/// A clang that can build the runtime.
pub struct Clang {
    program: OsString,
    flags: Vec<String>,
}

impl Clang {
    /// Links a trial program, since the linker and the libraries are packaged apart from the compiler.
    pub fn find(scratch: &Path) -> Result<Self> {
        let program = env::var_os("CLANG").filter(|name| !name.is_empty()).unwrap_or("clang-22".into());
        let flags = env::var("CLANG_FLAGS").unwrap_or_default();
        let clang =
            Self { program, flags: shlex::split(&flags).context("CLANG_FLAGS has an unclosed quote")? };
        let trial = scratch.join("trial.c");
        fs::write(&trial, "#include <stdlib.h>\n")?;
        run(clang.command().args(LINKING).arg(&trial).arg("-o").arg(scratch.join("trial")))?;
        Ok(clang)
    }

    /// The core module for the Lua in the folder `lua`. `scratch` is made, and holds the objects.
    pub fn build(&self, lua: &Path, bindings: &Path, scratch: &Path) -> Result<Vec<u8>> {
        let runtime = Path::new(HERE).join("runtime");
        let system = runtime.join("system");
        let module = scratch.join("module.wasm");
        fs::create_dir(scratch)?;
        let command = || {
            let mut clang = self.command();
            clang.arg("-I").arg(&system).arg("-isystem").arg(lua).arg("-isystem").arg(bindings);
            clang
        };
        let theirs = [files_in(lua, "c")?, vec![bindings.join("bindings.c")]].concat();
        let ours = [files_in(&runtime, "c")?, files_in(&system, "c")?].concat();
        run(command().args(["-c", "-w"]).args(theirs).current_dir(scratch))?;
        let mut link = command();
        link.args(["-Wall", "-Wextra"]).args(LINKING).args(ours).args(files_in(scratch, "o")?);
        run(link.args(files_in(bindings, "o")?).arg("-o").arg(&module))?;
        Ok(fs::read(module)?)
    }

    fn command(&self) -> Command {
        let mut clang = Command::new(&self.program);
        clang.args(COMPILING).args(&self.flags);
        clang
    }
}

/// Sorted, so that every build gives the same bytes.
fn files_in(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension() == Some(extension.as_ref()));
    files.sort();
    Ok(files)
}

fn run(clang: &mut Command) -> Result<()> {
    let name = clang.get_program().display().to_string();
    let output = clang.output().with_context(|| format!("cannot run `{name}`"))?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "`{name}` failed: {}", said.trim_end());
    eprint!("{said}");
    Ok(())
}
