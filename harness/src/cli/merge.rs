//! `affirun merge`.

use std::path::PathBuf;

use affirun::Campaign;
use affirun::html::campaign_page;

use super::Status;
use super::flags::{HtmlFlag, JsonFlag};

/// Join the folders of shards or other campaigns into one list of findings
#[derive(clap::Args)]
#[command(after_help = "Example:\n  affirun merge shard-1 shard-2 shard-3 --out all")]
pub struct Args {
    /// Folders that `affirun fuzz` wrote
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// The folder to join them in
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    json: JsonFlag,
    #[command(flatten)]
    html: HtmlFlag,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    args.html.check(Some(&args.out))?;
    let summary = Campaign::merge(&args.folders, &args.out)?;
    let status = super::fuzz::print(&summary, &args.json)?;
    args.html.write(|| campaign_page(&summary))?;
    Ok(status)
}
