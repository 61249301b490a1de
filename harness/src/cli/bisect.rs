//! `affirun bisect`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use affirun::{Bisection, Culprit, Pass, Source, Stage, Stop, bisect};
use affirun_campaign::Judged;
use affirun_driver::Command;
use anyhow::Context;
use serde_json::json;

use super::flags::{CheckFlags, JsonFlag};
use super::reader::{Reader, lowering_note};
use super::{Status, output};

/// Name the first pass of a pipeline that changes what a program does, or crashes
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  affirun bisect conv.mlir --against 'mlir-opt --one-shot-bufferize=bufferize-function-boundaries \
--convert-linalg-to-affine-loops --affine-loop-fusion'")]
pub struct Args {
    /// The program, in any dialects that the command reads
    file: PathBuf,
    /// The whole mlir-opt command, with pass flags or --pass-pipeline
    #[arg(long, value_name = "CMD")]
    against: String,
    /// Where to save the IR from just before and just after the pass
    #[arg(long, short, value_name = "DIR", default_value = "affirun-bisect")]
    out: PathBuf,
    /// How long one pass may take
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = super::flags::duration)]
    timeout: Duration,
    #[command(flatten)]
    json: JsonFlag,
    #[command(flatten)]
    check: CheckFlags,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    output::check_folder(&args.out)?;
    let mut command = Command::unchecked(&args.against)?;
    command.timeout = args.timeout;
    let lowering = args.check.run.lowering.command(Some(args.timeout), &Stop::default())?;
    let source = Reader { files: &args.check.run.files, front_ends: vec![&command] }.read(&args.file)?;
    let mut settings = args.check.settings()?;
    settings.prove = false;
    let bisection = bisect(&source, &command, lowering.as_ref(), &settings, |pass, stage| {
        let (word, reason) = describe(stage);
        let line =
            format!("{:44} {word}{}", pass.name(), reason.map(|it| format!(": {it}")).unwrap_or_default());
        if args.json.json { output::tell(line) } else { _ = output::say(line) }
    })?;
    let saved = bisection.culprit.as_ref().map(|culprit| save(culprit, &args.out)).transpose()?;
    match (&bisection.culprit, &saved) {
        _ if args.json.json => output::json(&to_json(&bisection, saved.as_ref(), lowering.as_ref()))?,
        (Some(culprit), Some(saved)) => output::say(accusation(culprit, saved, lowering.as_ref()))?,
        _ => output::say(acquittal(&bisection))?,
    }
    lowering.iter().for_each(|it| output::tell(format_args!("note: each stage was {}", lowering_note(it))));
    Ok(bisection.verdict().into())
}

/// The culprit's input and output, under the names of their files.
type Saved = (Source, Option<Source>);

fn save(culprit: &Culprit, folder: &Path) -> anyhow::Result<Saved> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let write = |name: &str, text: &str| {
        let path = folder.join(name);
        output::write(Some(&path), text.as_bytes()).map(|()| Source::new(path.display().to_string(), text))
    };
    // One from an earlier run would pass for this pass's output.
    fs::remove_file(folder.join("after.mlir")).ok();
    let after = culprit.after.as_ref().map(|text| write("after.mlir", text)).transpose()?;
    Ok((write("before.mlir", &culprit.before)?, after))
}

fn describe(stage: &Stage) -> (&'static str, Option<&str>) {
    match stage {
        Stage::Unchanged => ("unchanged", None),
        Stage::Agrees => ("agrees", None),
        Stage::FirstRunnable(reason) => ("baseline", Some(reason)),
        Stage::NotJudged(reason) => ("not judged", Some(reason)),
        _ => ("goes wrong", None),
    }
}

fn accusation(culprit: &Culprit, (before, after): &Saved, lowering: Option<&Command>) -> String {
    let names: Vec<_> = culprit.passes.iter().map(Pass::name).collect();
    let blame = match &names[..] {
        [earlier @ .., last] if !earlier.is_empty() => {
            format!(
                "The fault first shows after {last}; it may lie in {}, which could not be judged.",
                earlier.join(", ")
            )
        }
        _ => format!("The first pass that goes wrong is {}.", names.concat()),
    };
    let files = after.as_ref().map(|after| format!(" and its output {}", after.name())).unwrap_or_default();
    let Judged { report, source, target } = &culprit.judged;
    let in_folder = |text: &Source| {
        Source::new(Path::new(before.name()).with_file_name(text.name()).display().to_string(), text.text())
    };
    let lowering =
        lowering.map(|it| format!(" --lower-with {}", affirun::quoted(&it.to_string()))).unwrap_or_default();
    format!(
        "\n{}\n\n{blame}\nIts input is {}{files}. To shrink it:\n\n  affirun reduce {} --against {}{lowering}",
        report.render(&in_folder(source), target.as_ref().map(in_folder).as_ref()).trim_end(),
        before.name(),
        shell_words::quote(before.name()),
        affirun::quoted(&culprit.command),
    )
}

fn acquittal(bisection: &Bisection) -> String {
    bisection
        .doubt
        .as_ref()
        .map_or("\nagree: no pass goes wrong".into(), |doubt| format!("\ninconclusive: {doubt}"))
}

fn to_json(bisection: &Bisection, saved: Option<&Saved>, lowering: Option<&Command>) -> serde_json::Value {
    let stage = |(pass, stage): &(Pass, Stage)| {
        let (word, reason) = describe(stage);
        json!({ "pass": pass.name(), "pipeline": pass.to_string(), "result": word.replace(' ', "-"), "reason": reason })
    };
    let culprit = bisection.culprit.as_ref();
    json!({
        "verdict": bisection.verdict(),
        "pass": culprit.and_then(|culprit| culprit.passes.last()).map(Pass::name),
        "command": culprit.map(|culprit| &culprit.command),
        "before": saved.map(|(before, _)| before.name()),
        "after": saved.and_then(|(_, after)| after.as_ref()).map(Source::name),
        "reason": bisection.doubt,
        "lowered_with": lowering.map(Command::to_string),
        "stages": bisection.stages.iter().map(stage).collect::<Vec<_>>(),
    })
}
