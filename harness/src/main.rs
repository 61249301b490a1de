//! The `affirun` command.

mod cli;

use std::process::ExitCode;

/// Parsing, generating and fusing make many small objects, on which the system's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Parser, printer and interpreter recurse as deep as their limits allow. Untouched stack costs nothing.
const STACK_BYTES: usize = 256 << 20;

fn main() -> ExitCode {
    match std::thread::Builder::new().name("affirun".into()).stack_size(STACK_BYTES).spawn(cli::main) {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).into(),
        Err(error) => cli::fail(&anyhow::Error::new(error).context("cannot start a thread")).into(),
    }
}
