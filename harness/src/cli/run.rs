//! `affirun run`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use affirun::{Diagnostic, InputError, Inputs, Number, Settings, Source};
use affirun_interp::{Datum, Observed, Outcome, Program, Reason, Stop, UndefinedBehaviour};
use affirun_ir::{FuncOp, Module, OpKind, Type};
use anyhow::{Context, bail};
use serde::{Serialize, Serializer};
use serde_json::json;

use super::flags::{JsonFlag, RunFlags};
use super::progress::Activity;
use super::reader::{Loaded, Reader, lowering_note};
use super::{Status, output};

/// How many cells of a buffer the plain output shows.
const SHOWN_CELLS: usize = 64;

/// Run a function, and show its results and the final contents of its arguments
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  affirun run kernel.mlir --arg 0=8x16:iota --arg 1=weights.npy --save 2=out.npy
  affirun run test.mlir -e main --entry-point-result=void

It starts at --entry, else at main, else at the only public function with a body.")]
pub struct Args {
    /// The program; - is standard input
    file: PathBuf,
    /// Run each part between `// -----` lines as a program of its own
    #[arg(long, conflicts_with = "save")]
    split_input_file: bool,
    #[command(flatten)]
    run: RunFlags,
    #[command(flatten)]
    json: JsonFlag,
    /// Save argument N as it is at the end, or with resultN a result, as a NumPy file
    #[arg(long, value_name = "N=FILE.npy", value_parser = saved, help_heading = "Output")]
    save: Vec<Saved>,
    /// Print as mlir-runner does: only what the program prints, and then its result
    #[arg(long, value_name = "TYPE", value_parser = ["f32", "i32", "i64", "void"], help_heading = "Output")]
    entry_point_result: Option<String>,
    /// Accepted as mlir-runner's flag; no library is loaded, but its print and C math functions are built in
    #[arg(long, value_name = "LIBS", help_heading = "Output")]
    shared_libs: Vec<String>,
    /// mlir-runner's optimisation level
    #[arg(short = 'O', value_parser = ["0", "1", "2", "3"], hide = true)]
    _level: Option<String>,
}

#[derive(Clone)]
struct Saved {
    is_result: bool,
    number: usize,
    path: PathBuf,
}

impl Saved {
    fn datum<'a>(&self, outcome: &'a Outcome) -> Option<&'a Datum> {
        if self.is_result { &outcome.results } else { &outcome.arguments }.get(self.number)
    }
}

fn saved(text: &str) -> anyhow::Result<Saved> {
    let (what, path) = text.split_once('=').context("write it as N=FILE.npy or resultN=FILE.npy")?;
    let number = what.trim_start_matches("result").parse().ok().context("N is a number, from 0")?;
    Ok(Saved { is_result: what.starts_with("result"), number, path: path.into() })
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    args.save.iter().try_for_each(|saved| output::check_file(Some(&saved.path)))?;
    let lowering = args.run.lowering.command(None, &affirun::Stop::default())?;
    let reader = Reader { files: &args.run.files, front_ends: lowering.iter().collect() };
    let file = reader.read(&args.file)?;
    lowering.iter().for_each(|it| output::tell(format_args!("note: the program is {}", lowering_note(it))));
    let mut parts = Vec::new();
    let mut run = |part: &Source| run_part(&args, reader.lower(part, lowering.as_ref())?, &mut parts);
    if !args.split_input_file {
        return run(&file);
    }
    // As in MLIR's tools, a part that fails leaves an empty place, and the others go on.
    let mut statuses = Vec::new();
    for (number, part) in file.split(Source::MARKER).iter().enumerate() {
        if number > 0 && !args.json.json {
            output::say(Source::MARKER)?;
        }
        statuses.push(run(part).unwrap_or_else(|error| super::fail(&error)));
    }
    if args.json.json {
        let parts: Vec<_> =
            parts.iter().map(|(line, inputs, outcome)| Json::new(Some(*line), inputs, outcome)).collect();
        let object = BTreeMap::from([("programs", parts)]);
        output::unless_closed(write_json(&mut BufWriter::new(io::stdout().lock()), &object))?;
    }
    let worst = [Status::Finding, Status::BadInput, Status::Inconclusive]
        .into_iter()
        .find(|it| statuses.contains(it));
    Ok(worst.unwrap_or(Status::Fine))
}

/// A library is never loaded, and a stub in the place of its function would make up what the program prints.
fn refuse_library_calls(args: &Args, module: &Module, settings: &Settings) -> Result<(), String> {
    let mut missing = BTreeSet::new();
    for func in module.funcs() {
        func.body.walk(&mut |op| {
            if let OpKind::Call(FuncOp::Call(name) | FuncOp::Constant(name)) = &op.kind
                && let Some(callee) = module.func(name).filter(|callee| !callee.has_body())
                && settings.stubs.kind_of_function(name, &callee.ty).is_some()
                && !args.run.names_stub(name)
            {
                missing.insert(format!("@{name}"));
            }
        });
    }
    let names = Vec::from_iter(missing).join(", ");
    match names.is_empty() || args.shared_libs.is_empty() {
        true => Ok(()),
        false => Err(format!(
            "{names} would come from --shared-libs, but affirun loads no library; \
             give a body with --stubs FILE.mlir, or ask for made-up values with --stub"
        )),
    }
}

/// Runs one program. With `--split-input-file --json`, what it gives is added to `parts` and not printed.
fn run_part(
    args: &Args,
    Loaded { source, module }: Loaded,
    parts: &mut Vec<(u32, Inputs, Outcome)>,
) -> anyhow::Result<Status> {
    let (mut settings, stubs) = args.run.settings_with_stubs()?;
    if !args.split_input_file {
        args.run.check_stub_names(&module)?;
    }
    if let Err(refusal) = refuse_library_calls(args, &module, &settings) {
        super::fail(&anyhow::anyhow!(refusal));
        return Ok(Status::Inconclusive);
    }
    let activity = Activity::new();
    settings.progress = Some(activity.progress());
    let ran = affirun::run(&module, &settings);
    drop(activity);
    let (inputs, outcome) = match ran {
        Err(error @ InputError::Unsupported { .. }) => {
            super::fail(&error.into());
            return Ok(Status::Inconclusive);
        }
        ran => ran?,
    };
    let (everything, saved) = (outcome.results.iter().chain(&outcome.arguments), args.save.iter());
    let listed = everything.filter(|_| args.json.json).chain(saved.filter_map(|saved| saved.datum(&outcome)));
    let limit = settings.limits.memory;
    if listed.map(bytes).any(|bytes| bytes > limit) {
        super::fail(&anyhow::anyhow!(
            "a buffer to be written out is past the limit of {limit} bytes; --max-memory raises the limit"
        ));
        return Ok(Status::Inconclusive);
    }
    let mut out = BufWriter::new(io::stdout().lock());
    let written = match (args.json.json, args.entry_point_result.is_some() || !args.shared_libs.is_empty()) {
        (true, _) if args.split_input_file => {
            parts.push((source.first_line(), inputs.clone(), outcome.clone()));
            Ok(())
        }
        (true, _) => write_json(&mut out, &Json::new(None, &inputs, &outcome)),
        (false, true) => write_as_runner(&mut out, &outcome),
        (false, false) => write_plain(&mut out, &outcome),
    };
    output::unless_closed(written.and_then(|()| out.flush()))?;
    let Some(stop) = &outcome.stop else {
        if !args.json.json && inputs.arguments().len() > settings.args.len() {
            output::tell(format_args!("inputs: {inputs}"));
        }
        args.save.iter().try_for_each(|saved| save(saved, &outcome))?;
        return Ok(Status::Fine);
    };
    output::tell(format_args!("{:#}", diagnose(stop, &module, &inputs, &settings, &source, stubs.as_ref())));
    if !inputs.arguments().is_empty() {
        output::tell(format_args!("inputs: {inputs}"));
    }
    Ok(match stop.reason {
        Reason::Undefined(_) => Status::Finding,
        Reason::BadInput(_) => Status::BadInput,
        _ => Status::Inconclusive,
    })
}

fn diagnose(
    stop: &Stop,
    module: &Module,
    inputs: &Inputs,
    settings: &Settings,
    source: &Source,
    stubs: Option<&Source>,
) -> Diagnostic {
    let origin = matches!(stop.reason, Reason::Undefined(UndefinedBehaviour::UndefinedValue(_))).then(|| {
        let arguments = inputs.to_arguments();
        Program::new(&inputs.module(module), &settings.stubs)
            .origin(&settings.run(inputs, &arguments).without_trace(), &Observed::Stop)
    });
    Diagnostic::of_stop(stop, origin.flatten().as_ref(), source, stubs)
}

/// The size of a buffer, touched or not.
fn bytes(datum: &Datum) -> u64 {
    datum
        .as_buffer()
        .map_or(0, |buffer| buffer.len().saturating_mul(buffer.element().bytes(None).unwrap_or(8)))
}

/// Bits, or `None` where they are undefined.
type Scalars<'a> = Box<dyn Iterator<Item = Option<u64>> + 'a>;

/// A datum's shape, unless it is a scalar, and its scalars in row-major order.
fn cells(datum: &Datum) -> (Option<Vec<i64>>, Type, Scalars<'_>) {
    match datum {
        Datum::Scalar(ty, bits) => (None, ty.clone(), Box::new([*bits].into_iter())),
        Datum::Vector(ty, lanes) => {
            (ty.lane_shape().map(Vec::from), ty.lane().clone(), Box::new(lanes.iter().copied()))
        }
        Datum::Buffer(buffer) => (Some(buffer.shape()), buffer.element(), Box::new(buffer.cells())),
        _ => (None, Type::Index, Box::new([None].into_iter())),
    }
}

fn write_plain(out: &mut impl Write, outcome: &Outcome) -> io::Result<()> {
    out.write_all(outcome.printed_bytes())?;
    let results = outcome.results.iter().enumerate().map(|(number, datum)| ("result", number, datum));
    let buffers = outcome.arguments.iter().enumerate().filter(|(_, datum)| datum.as_buffer().is_some());
    let buffers =
        buffers.filter(|_| outcome.stop.is_none()).map(|(number, datum)| ("argument", number, datum));
    for (what, number, datum) in results.chain(buffers) {
        let (shape, ty, cells) = cells(datum);
        let shown: Vec<_> =
            cells.take(SHOWN_CELLS + 1).map(|bits| Number::new(&ty, bits).to_string()).collect();
        let more = if shown.len() > SHOWN_CELLS { ", ..." } else { "" };
        let shown = shown[..shown.len().min(SHOWN_CELLS)].join(", ");
        let sizes: String = shape.iter().flatten().map(|size| format!("{size}x")).collect();
        write!(out, "{what} {number}: {sizes}{ty} ")?;
        match shape {
            _ if datum.as_buffer().is_some_and(|buffer| buffer.is_freed()) => writeln!(out, "(freed)")?,
            Some(_) => writeln!(out, "= [{shown}{more}]")?,
            None => writeln!(out, "= {shown}")?,
        }
    }
    Ok(())
}

fn write_as_runner(out: &mut impl Write, outcome: &Outcome) -> io::Result<()> {
    out.write_all(outcome.printed_bytes())?;
    match &outcome.results[..] {
        [Datum::Scalar(Type::Float(format), Some(bits))] => {
            // C's `%e`, whose exponent has a sign and two digits.
            let text = format!("{:.6e}", format.decode(*bits));
            match text
                .split_once('e')
                .and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?)))
            {
                Some((digits, exponent)) => writeln!(out, "{digits}e{exponent:+03}"),
                None => writeln!(out, "{}", text.replace("NaN", "nan").replace("inf", "INF")),
            }
        }
        [Datum::Scalar(ty, bits)] => writeln!(out, "{}", Number::new(ty, *bits)),
        _ => Ok(()),
    }
}

/// A scalar, or a list that is written cell by cell: it may be far larger than the memory that the run took.
struct Listed<'a>(&'a Datum);

impl Serialize for Listed<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let (shape, ty, cells) = cells(self.0);
        let mut cells = cells.map(|bits| serde_json::json!(Number::new(&ty, bits)));
        if shape.is_some() { to.collect_seq(cells) } else { cells.next().serialize(to) }
    }
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
    results: Vec<Listed<'a>>,
    arguments: Vec<Listed<'a>>,
    printed: &'a str,
    inputs: Vec<String>,
    steps: u64,
    error: Option<serde_json::Value>,
}

impl<'a> Json<'a> {
    fn new(line: Option<u32>, inputs: &Inputs, outcome: &'a Outcome) -> Self {
        let error = |stop: &Stop| json!({ "message": stop.reason.to_string(), "line": stop.location.position().line });
        Self {
            line,
            results: outcome.results.iter().map(Listed).collect(),
            arguments: outcome.arguments.iter().map(Listed).collect(),
            printed: &outcome.printed,
            inputs: inputs.flags(),
            steps: outcome.steps,
            error: outcome.stop.as_ref().map(error),
        }
    }
}

fn write_json(out: &mut impl Write, object: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, object)?;
    writeln!(out).and_then(|()| out.flush())
}

fn save(saved @ Saved { is_result, number, path }: &Saved, outcome: &Outcome) -> anyhow::Result<()> {
    let what = if *is_result { "result" } else { "argument" };
    let Some(datum) = saved.datum(outcome) else { bail!("there is no {what} {number} to save") };
    let (shape, ty, cells) = cells(datum);
    let shape: Vec<usize> = shape.into_iter().flatten().map(|size| size as usize).collect();
    let mut undefined = 0;
    let cells = cells.inspect(|bits| undefined += u64::from(bits.is_none()));
    output::write_with(path, |file| affirun::write_npy(file, &ty, &shape, cells))?;
    if undefined > 0 {
        output::tell(format_args!(
            "warning: {undefined} cells of {what} {number} are undefined, and saved as NaN or 0"
        ));
    }
    Ok(())
}
