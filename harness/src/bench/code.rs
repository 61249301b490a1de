//! Times versions of one kernel under `mlir-runner -O3`, after checking that they give the same results.
//!
//! They run in turn in one process and on the same buffers, so that load and the placing of pages affect all alike.

use std::collections::HashSet;
use std::time::Duration;

use affirun_ir::{FuncOp, MemRefOp, Module, OpKind, Text};

use super::kernel::Kernel;
use crate::Runner;

/// What `malloc` does with large blocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Heap {
    /// Freed memory is used again, as in a program that has run for a while
    #[default]
    Warm,
    /// glibc's defaults, under which a large temporary may be mapped and faulted in anew by each call
    Fresh,
}

impl Heap {
    /// One word for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Warm => "warm",
            Self::Fresh => "fresh",
        }
    }

    /// The runner with all of LLVM's optimisations on, on this heap.
    pub fn runner(self, runner: Runner) -> Runner {
        runner.optimised().launched_by(match self {
            Self::Warm => &["env", "MALLOC_TRIM_THRESHOLD_=2000000000", "MALLOC_MMAP_MAX_=0"],
            Self::Fresh => &["env", "-u", "MALLOC_TRIM_THRESHOLD_", "-u", "MALLOC_MMAP_MAX_"],
        })
    }
}

/// How one version of a kernel ran.
#[derive(Clone, Copy, Debug)]
pub struct CodeTiming {
    /// The shortest call.
    pub time: Duration,
    /// Whether its first call left the same bits as the source's, all NaNs being one.
    pub agrees: bool,
}

/// The timing of the source, and that of each other version or why it has none.
type Timings = (Duration, Vec<Result<CodeTiming, String>>);

/// Times the kernel of `source` and of its other versions. The error says why the source does not run.
pub fn time_code(
    runner: &Runner,
    source: &Module,
    versions: &[Result<Module, String>],
) -> Result<Timings, String> {
    let kernel = Kernel::of(source)?;
    let mut versions: Vec<Result<&Module, String>> = versions
        .iter()
        .map(|version| {
            version.as_ref().map_err(String::clone).and_then(|module| kernel.is_in(module).map(|()| module))
        })
        .collect();
    let run_all = |versions: &[Result<&Module, String>]| {
        let modules: Vec<&Module> = [source].into_iter().chain(versions.iter().flatten().copied()).collect();
        run(runner, &kernel, &modules)
    };
    let timings = run_all(&versions).or_else(|_| {
        run_all(&[])?;
        for version in &mut versions {
            *version = version.clone().and_then(|module| run(runner, &kernel, &[module]).map(|_| module));
        }
        run_all(&versions)
    })?;
    let mut others = timings[1..].iter();
    Ok((
        timings[0].time,
        versions
            .into_iter()
            .map(|version| version.map(|_| *others.next().expect("a timing for each")))
            .collect(),
    ))
}

fn run(runner: &Runner, kernel: &Kernel, modules: &[&Module]) -> Result<Vec<CodeTiming>, String> {
    let mut linked = modules[0].clone();
    linked.ops.clear();
    let mut declared = HashSet::new();
    for (number, module) in modules.iter().enumerate() {
        let ops = renamed(module, number).ops.into_iter();
        linked.ops.extend(
            ops.filter(|op| !matches!(&op.kind, OpKind::Func(func) if !declared.insert(func.name.clone()))),
        );
    }
    let names: Vec<Text> = (0..modules.len()).map(|number| name(&kernel.name, number)).collect();
    let driver = affirun_ir::parse(&kernel.driver(&names))
        .map_err(|error| format!("no driver can be written for it: {error}"))?;
    linked.ops.extend(
        driver
            .ops
            .into_iter()
            .filter(|op| !matches!(&op.kind, OpKind::Func(func) if declared.contains(&func.name))),
    );
    for op in linked
        .ops
        .iter_mut()
        .filter(|op| matches!(&op.kind, OpKind::Func(func) if names.contains(&func.name)))
    {
        // Inlined, it would be compiled knowing that its arguments do not overlap, which a library's kernel is not.
        op.attributes = vec![("passthrough".into(), affirun_ir::Attribute(r#"["noinline"]"#.into()))];
    }

    let printed = runner.run(&format!("{linked:#}")).map_err(|error| error.to_string())?;
    let lines: Vec<&str> = printed.lines().collect();
    let (checksums, times) = lines[lines.len().saturating_sub(2 * modules.len())..]
        .split_at_checked(modules.len())
        .ok_or("it printed too little")?;
    let timing = |(checksum, nanoseconds): (&&str, &&str)| {
        let nanoseconds: u64 = nanoseconds.parse().map_err(|_| format!("`{nanoseconds}` is no time"))?;
        Ok(CodeTiming { time: Duration::from_nanos(nanoseconds.max(1)), agrees: *checksum == checksums[0] })
    };
    checksums.iter().zip(times).map(timing).collect()
}

fn name(symbol: &str, number: usize) -> Text {
    format!("version{number}_{}", symbol.replace(|c: char| !c.is_ascii_alphanumeric(), "_")).into()
}

/// The module with the symbols that it defines kept apart from those of other versions.
fn renamed(module: &Module, number: usize) -> Module {
    let funcs = module.funcs().filter(|func| func.has_body()).map(|func| &func.name);
    let defined: HashSet<&Text> = funcs.chain(module.globals().map(|global| &global.name)).collect();
    let rename = |symbol: &mut Text| {
        if defined.contains(symbol) {
            *symbol = name(symbol, number);
        }
    };
    let mut module = module.clone();
    for op in &mut module.ops {
        match &mut op.kind {
            OpKind::Global(global) => rename(&mut global.name),
            OpKind::Func(func) => {
                rename(&mut func.name);
                func.body.walk_mut(&mut |op| {
                    if let OpKind::Call(FuncOp::Call(symbol) | FuncOp::Constant(symbol))
                    | OpKind::MemRef(MemRefOp::GetGlobal(symbol)) = &mut op.kind
                    {
                        rename(symbol);
                    }
                });
            }
            _ => {}
        }
    }
    module
}
