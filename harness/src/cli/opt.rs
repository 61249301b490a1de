//! `affirun opt`.

use std::fmt::Write;
use std::path::PathBuf;
use std::thread::available_parallelism;

use affirun::Source;
use affirun_fusion::Options;
use affirun_ir::Chunk;
use anyhow::bail;
use rayon::ThreadPoolBuilder;

use super::flags::FileFlags;
use super::pipeline::{Pipeline, other_pass};
use super::{STACK_BYTES, Status, output};

/// So much text is worth a thread of its own.
const BYTES_PER_THREAD: usize = 1 << 15;

/// Parse, verify, fuse and print, as mlir-opt does
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  affirun opt kernel.mlir --affine-loop-fusion='mode=producer maximal' --remarks
  affirun opt --pass-pipeline='builtin.module(func.func(affine-loop-fusion))' < kernel.mlir

A flag may have one dash or two. Flags of mlir-opt that do not change the module, such as
--allow-unregistered-dialect and --verify-each, are accepted.")]
pub struct Args {
    /// The program; - is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Fuse loops; give the flag again to run the pass again
    #[arg(long, value_name = "OPTIONS", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    affine_loop_fusion: Vec<Options>,
    /// The passes as a pipeline: 'builtin.module(func.func(affine-loop-fusion{maximal}))'
    #[arg(long, short = 'p', value_name = "P", conflicts_with = "affine_loop_fusion")]
    pass_pipeline: Option<Pipeline>,
    /// Work on one thread, however many functions there are
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL", overrides_with = "mlir_disable_threading", value_parser = clap::builder::BoolishValueParser::new())]
    mlir_disable_threading: Option<bool>,
    /// Take each part between `// -----` lines as a program of its own
    #[arg(long, value_name = "MARKER", num_args = 0..=1, require_equals = true, default_missing_value = Source::MARKER)]
    split_input_file: Option<String>,
    /// What to print between the parts
    #[arg(long, value_name = "MARKER", default_value = Source::MARKER, hide = true)]
    output_split_marker: String,
    /// Say on standard error what was fused, and what stopped the rest
    #[arg(long)]
    remarks: bool,
    /// Write to this file, unless anything fails
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[arg(long, hide = true)]
    mlir_print_local_scope: bool,
    /// Print every op in generic form
    #[arg(long)]
    mlir_print_op_generic: bool,
    /// What `foreign` made of flags that are not ours
    #[arg(long, hide = true)]
    foreign_flag: Vec<String>,
    #[command(flatten)]
    files: FileFlags,
}

/// Flags of `mlir-opt` that change neither the module nor the form that it is read in.
const HARMLESS: &[&str] = &[
    "allow-unregistered-dialect",
    "color",
    "mlir-diagnostic-verbosity-level",
    "mlir-disable-diagnostic-notes",
    "mlir-pass-statistics",
    "mlir-pass-statistics-display",
    "mlir-print-assume-verified",
    "mlir-print-debuginfo",
    "mlir-print-elementsattrs-with-hex-if-larger",
    "mlir-print-op-on-diagnostic",
    "mlir-print-stacktrace-on-diagnostic",
    "mlir-print-unique-ssa-ids",
    "mlir-timing",
    "mlir-timing-display",
    "mlir-use-nameloc-as-prefix",
    "no-implicit-module",
    "verify-each",
    "verify-roundtrip",
];

/// What stands for a flag of `mlir-opt` that this command does not have: nothing if it is harmless.
pub fn foreign(name: &str) -> Option<String> {
    (!HARMLESS.contains(&name)).then(|| format!("--foreign-flag={name}"))
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    match args.foreign_flag.first() {
        Some(flag)
            if flag.starts_with("mlir-") || flag.starts_with("verify-") || flag.starts_with("emit-") =>
        {
            bail!("affirun opt does not have mlir-opt's flag --{flag}")
        }
        Some(pass) => bail!(other_pass(&format!("--{pass}"))),
        None => {}
    }
    let pipeline = args.pass_pipeline.unwrap_or_else(|| Pipeline::of(args.affine_loop_fusion));
    output::check_file(args.output.as_deref())?;
    let file = args.files.read(&args.file)?;
    let threads = match file.text().len() / BYTES_PER_THREAD {
        wanted @ 2.. if args.mlir_disable_threading != Some(true) => {
            wanted.min(available_parallelism().map_or(1, usize::from))
        }
        _ => 1,
    };
    ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(STACK_BYTES)
        .use_current_thread()
        .build_global()?;
    let mut text = String::with_capacity(file.text().len() * 3 / 2);
    let parts = match &args.split_input_file {
        Some(marker) => file.split(marker),
        None => vec![file],
    };
    let mut status = Status::Fine;
    for (number, part) in parts.iter().enumerate() {
        if number > 0 {
            writeln!(text, "{}", args.output_split_marker)?;
        }
        let fuse = |module: &mut _| pipeline.run(module, &mut None);
        let is_plain = !(args.remarks || args.mlir_print_op_generic || args.mlir_print_local_scope);
        if is_plain && Chunk::new(part.text(), 1).stream(&args.files.limits(), fuse, &mut text).is_some() {
            text.push('\n');
            continue;
        }
        // As in MLIR, a part that fails leaves an empty place, and the others go on.
        let Ok(mut module) = args.files.parse(part).inspect_err(|error| status = super::fail(error)) else {
            continue;
        };
        let mut remarks = args.remarks.then(Vec::new);
        pipeline.run(&mut module, &mut remarks);
        for remark in remarks.unwrap_or_default() {
            output::tell(format_args!("{}: remark: {remark}", part.locate(remark.position)));
        }
        if args.mlir_print_op_generic {
            writeln!(text, "{}", module.generic())?
        } else if args.mlir_print_local_scope {
            writeln!(text, "{:#}", module.assume_verified())?
        } else {
            writeln!(text, "{}", module.assume_verified())?
        }
        if number + 1 == parts.len() {
            // The process is about to end, which frees it faster.
            std::mem::forget(module);
        }
    }
    let to_file = args.output.as_ref().is_some_and(|path| path.as_os_str() != "-");
    if status == Status::Fine || !to_file {
        let written = output::write(args.output.as_deref(), text.as_bytes());
        return if status == Status::Fine { written.map(|()| status) } else { Ok(status) };
    }
    Ok(status)
}
