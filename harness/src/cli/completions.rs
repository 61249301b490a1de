//! `affirun completions`.

use clap::CommandFactory;

use super::{Cli, Status, output};

/// Print a script that completes affirun's commands and flags in a shell
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  affirun completions bash > ~/.local/share/bash-completion/completions/affirun"
)]
pub struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "affirun", &mut script);
    output::write(None, &script)?;
    Ok(Status::Fine)
}
