//! Keeps the library mapped after `dlclose`: its threads run for as long as the process.

#[path = "../../packaging/link.rs"]
mod link;

fn main() {
    link::main();
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    }
}
