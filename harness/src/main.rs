//! The `affirun` command.

mod cli;

use std::process::ExitCode;

/// Parsing, generating and fusing make many small objects, on which the system's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match std::thread::Builder::new().name("affirun".into()).stack_size(cli::STACK_BYTES).spawn(cli::main) {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).into(),
        Err(error) => cli::fail(&anyhow::Error::new(error).context("cannot start a thread")).into(),
    }
}
