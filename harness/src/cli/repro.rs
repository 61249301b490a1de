//! `affirun repro`.

use std::path::PathBuf;

use affirun::{Build, Case, Outcome, Recording, Report, Settings, Source, Transform, Verdict, judge};
use affirun_ir::Module;
use anyhow::{Context, bail, ensure};
use serde_json::json;

use super::flags::JsonFlag;
use super::{Status, output};

/// Reproduce known bugs of MLIR's passes, with or without MLIR installed
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  affirun repro                          every case, as a table
  affirun repro 211599                   one LLVM issue, explained
  affirun repro --mlir-opt mlir-opt-22   what that build has fixed or broken")]
pub struct Args {
    /// A case's name, or the number of its LLVM issue or pull request
    #[arg(value_name = "CASE")]
    cases: Vec<String>,
    /// Run the cases on this program instead of judging the recorded outputs
    #[arg(long, value_name = "PROGRAM")]
    mlir_opt: Option<String>,
    /// Write into this folder the recordings of the cases that belong to the program's release
    #[arg(long, value_name = "DIR", requires = "mlir_opt", hide = true)]
    record: Option<PathBuf>,
    #[command(flatten)]
    json: JsonFlag,
}

/// A transform's outcome on a case, judged.
struct Judged {
    outcome: Outcome,
    report: Report,
}

struct Row {
    case: Case,
    /// The program as it was run.
    source: Source,
    /// The live build's outcome if there is one, or else the recorded one.
    mlir: Judged,
    /// The verdict on the recording, to set a live build against.
    recorded: Option<Verdict>,
    ours: Judged,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    args.record.as_deref().map(output::check_folder).transpose()?;
    let cases = select(&args.cases)?;
    let build = args.mlir_opt.as_deref().map(Build::new).transpose()?;
    let mut settings = Settings::default();
    settings.prove = false;
    settings.explain = !args.cases.is_empty();
    let rows = cases.into_iter().map(|case| Row::new(case, build.as_ref(), &settings));
    let rows = rows.collect::<anyhow::Result<Vec<_>>>()?;
    if let (Some(folder), Some(build)) = (&args.record, &build) {
        let (release, version) = (build.release(), build.version().unwrap_or_default());
        for row in rows.iter().filter(|row| row.case.release() == release) {
            let program = Some(row.source.text()).filter(|text| *text != row.case.source().text());
            let recording = Recording::of(&row.mlir.outcome, &version, program).context(row.case.name())?;
            output::write(Some(&folder.join(row.case.recording_name())), recording.to_string().as_bytes())?;
        }
    }
    if args.json.json {
        output::json(&json!({ "cases": rows.iter().map(Row::json).collect::<Vec<_>>() }))?;
    } else if args.cases.is_empty() {
        output::say(table(&rows, build.as_ref()))?;
    } else {
        output::say(rows.iter().map(|row| row.story(build.as_ref())).collect::<Vec<_>>().join("\n\n"))?;
    }
    let is_excused = |row: &Row| build.as_ref().is_some_and(|build| build.lacks_the_pass(&row.case));
    let all_ran =
        rows.iter().all(|row| row.mlir.report.verdict() != Verdict::Inconclusive || is_excused(row));
    Ok(match rows.iter().map(|row| row.ours.report.verdict()).max() {
        Some(Verdict::Agree) | None if !all_ran => Status::Inconclusive,
        worst => worst.map_or(Status::Fine, Status::from),
    })
}

fn select(keys: &[String]) -> anyhow::Result<Vec<Case>> {
    let mut cases: Vec<Case> = Case::all().filter(|_| keys.is_empty()).collect();
    for key in keys {
        let found = Case::find(key);
        ensure!(!found.is_empty(), "no case is named `{key}` or has that report; `affirun repro` lists them");
        cases.retain(|known| found.iter().all(|case| case.name() != known.name()));
        cases.extend(found);
    }
    Ok(cases)
}

impl Row {
    fn new(case: Case, build: Option<&Build>, settings: &Settings) -> anyhow::Result<Self> {
        let judged = |module: &Module, outcome| Judged { report: judge(module, &outcome, settings), outcome };
        let stored = case.recording().map(|recording| {
            let module = case.program().parse()?;
            anyhow::Ok((case.program(), recording.outcome(&module), module))
        });
        let stored =
            stored.transpose()?.map(|(source, outcome, module)| (source, judged(&module, outcome), module));
        let recorded = stored.as_ref().filter(|_| build.is_some()).map(|(_, mlir, _)| mlir.report.verdict());
        let (source, mlir, module) = match (build.map(|build| build.run(&case)), stored) {
            (Some(Ok((source, module, outcome))), _) => (source, judged(&module, outcome), module),
            (Some(Err(unread)), Some((source, _, module))) => {
                (source, judged(&module, Outcome::Refused(unread.to_string())), module)
            }
            (None, Some(stored)) => stored,
            (Some(Err(unread)), None) => return Err(unread).context(case.name()),
            (None, None) => bail!("{} has no recording", case.name()),
        };
        let ours = judged(&module, Transform::fusion(case.fusion_options()).apply(&module));
        Ok(Self { case, source, mlir, recorded, ours })
    }

    /// How a live build differs from the recording.
    fn change(&self) -> Option<&'static str> {
        match (self.recorded?, self.mlir.report.verdict()) {
            (before, Verdict::Agree) if before.is_finding() => Some("fixed"),
            (Verdict::Agree, now) if now.is_finding() => Some("broken"),
            _ => None,
        }
    }

    fn json(&self) -> serde_json::Value {
        json!({
            "name": self.case.name(),
            "verdict": self.mlir.report.verdict(),
            "ours": self.ours.report.verdict(),
            "recorded": self.recorded.unwrap_or(self.mlir.report.verdict()),
            "release": self.case.release(),
            "change": self.change(),
            "cause": self.case.cause(),
            "report": self.case.report(),
            "pipeline": self.case.pipeline(),
        })
    }

    fn story(&self, build: Option<&Build>) -> String {
        let case = &self.case;
        let releases: Vec<_> =
            case.releases().map(|(release, known)| format!("MLIR {release}: {known}")).collect();
        let origin = match build {
            Some(build) => format!("run with {}", build.version().unwrap_or_else(|| "your build".into())),
            None => {
                format!("recorded from {}", case.recording().and_then(|it| it.version()).unwrap_or_default())
            }
        };
        let source = &self.source;
        let target = self.mlir.outcome.text().map(|text| Source::new("mlir-output.mlir", text));
        let mut lines = vec![format!("{}: {}", case.name(), case.cause())];
        lines.extend(case.report().map(|address| format!("  report    {address}")));
        lines.push(format!("  pipeline  {}", case.pipeline()));
        lines.push(format!("  known     {}", releases.join(", ")));
        let written = case.source();
        let code: Vec<_> = written.text().lines().skip_while(|line| line.starts_with("//")).collect();
        lines.push(format!("\nThe program:\n\n{}", code.join("\n")));
        match &target {
            Some(target) => {
                lines.push(format!("\nMLIR's output, {origin}:\n\n{}\n", target.text().trim_end()))
            }
            None => lines.push(format!("\nMLIR gives no output, {origin}.\n")),
        }
        lines.push(self.mlir.report.render(source, target.as_ref()).trim_end().to_owned());
        lines.push(format!("\naffirun's own fusion ({}): {}", case.fusion_options(), self.ours.summary()));
        lines.join("\n")
    }
}

impl Judged {
    fn summary(&self) -> String {
        match &self.outcome {
            Outcome::Output(output) if self.report.verdict() == Verdict::Agree => {
                format!("agree, {}", if output.changed { "changed" } else { "unchanged" })
            }
            _ => self.report.verdict().to_string(),
        }
    }
}

fn table(rows: &[Row], build: Option<&Build>) -> String {
    let width = rows.iter().map(|row| row.case.name().len()).max().unwrap_or(0);
    let line = |cells: [&str; 5]| {
        let [name, report, recorded, live, ours] = cells;
        let live = if build.is_some() { format!("{live:24}") } else { String::new() };
        format!("{name:width$}  {report:8}{recorded:20}{live}{ours}")
    };
    let mut lines = vec![line(["case", "report", "MLIR, recorded", "this build", "affirun"])];
    for row in rows {
        let number = row.case.report().and_then(|address| address.rsplit('/').next());
        let now = row.mlir.report.verdict();
        let recorded = format!("{}: {}", row.case.release().unwrap_or(0), row.recorded.unwrap_or(now));
        let live = row.change().map_or(now.to_string(), |change| format!("{now} ({change})"));
        lines.push(line([row.case.name(), number.unwrap_or("-"), &recorded, &live, &row.ours.summary()]));
    }
    let count = |holds: &dyn Fn(&Row) -> bool| rows.iter().filter(|row| holds(row)).count();
    let wrong = count(&|row| row.mlir.report.verdict().is_finding());
    let right = count(&|row| row.ours.report.verdict() == Verdict::Agree);
    let mlir = build.map_or("MLIR".into(), |build| build.version().unwrap_or_else(|| "This build".into()));
    lines.push(format!(
        "\n{mlir} is wrong on {wrong} of {} cases; affirun's fusion is right on {right}.",
        rows.len()
    ));
    if build.is_some() {
        let [fixed, broken] = ["fixed", "broken"].map(|change| count(&|row| row.change() == Some(change)));
        lines.push(format!("Against the recordings, it has {fixed} fixed and {broken} broken."));
    }
    lines.push("`affirun repro CASE` explains one.".into());
    lines.join("\n")
}
