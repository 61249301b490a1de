//! Criterion benchmarks of each part. `AFFIRUN_BENCH_FILES` names a folder of MLIR files to fuse as well.

use std::hint::black_box;
use std::path::Path;
use std::time::Duration;

use affirun::bench::{Workload, matmul};
use affirun::fuzzing::Case;
use affirun::measure::Census;
use affirun::{Features, Program, Settings, Source};
use affirun_fusion::Options;
use affirun_ir::Module;
use criterion::measurement::WallTime;
use criterion::{
    AxisScale, BatchSize, BenchmarkGroup, BenchmarkId, Criterion, PlotConfiguration, Throughput,
};

/// The allocator of the `affirun` binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// How many generated programs make one sample.
const PROGRAMS: u64 = 200;

fn generated() -> impl Iterator<Item = Program> {
    (0..PROGRAMS).map(|index| Program::seeded(0, index, Features::default()))
}

fn parse(source: &Source) -> Module {
    source.parse().unwrap_or_else(|error| panic!("{error}"))
}

/// Times the pass alone, and counts nests as the elements.
fn bench_fusion(group: &mut BenchmarkGroup<WallTime>, id: BenchmarkId, modules: &[Module]) {
    let nests = modules.iter().map(Census::of).sum::<Census>().nests;
    let options = Options::default();
    let fuse = |modules: &mut Vec<Module>| {
        modules.iter_mut().map(|module| u32::from(affirun_fusion::fuse(module, &options))).sum::<u32>()
    };
    group.throughput(Throughput::Elements(nests as u64)).bench_function(id, |bencher| {
        bencher.iter_batched_ref(|| modules.to_vec(), fuse, BatchSize::PerIteration);
    });
}

fn fusion(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("fusion");
    let modules: Vec<Module> = generated().map(|program| program.module).collect();
    bench_fusion(&mut group, BenchmarkId::new("generated", PROGRAMS), &modules);
    bench_fusion(
        &mut group,
        BenchmarkId::new("functions", 1000),
        &[parse(&Workload::Functions.source(1000))],
    );
}

fn growth(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("growth");
    group.plot_config(PlotConfiguration::default().summary_scale(AxisScale::Logarithmic));
    for shape in Workload::SHAPES {
        for nests in [30, 300, 3000] {
            bench_fusion(&mut group, BenchmarkId::new(shape.name(), nests), &[parse(&shape.source(nests))]);
        }
    }
}

fn files(criterion: &mut Criterion) {
    let Some(folder) = std::env::var_os("AFFIRUN_BENCH_FILES") else { return };
    // Cargo starts a benchmark in its package, and a relative path is meant from where the user stood.
    let folder = Path::new(&std::env::var_os("PWD").unwrap_or_default()).join(folder);
    let paths = affirun::mlir_files(&folder).expect("a folder that can be read");
    assert!(!paths.is_empty(), "{} holds no .mlir file", folder.display());
    let mut group = criterion.benchmark_group("files");
    for path in paths {
        let load = || anyhow::Ok(Source::read(&path, u64::MAX)?.parse()?);
        let id = BenchmarkId::from_parameter(path.file_stem().unwrap_or_default().display());
        match load() {
            Ok(module) => bench_fusion(&mut group, id, &[module]),
            Err(error) => eprintln!("left out: {error}"),
        }
    }
}

fn solver(criterion: &mut Criterion) {
    let mut random = fastrand::Rng::with_seed(1);
    let systems: Vec<[u8; 30]> = (0..1000).map(|_| std::array::from_fn(|_| random.u8(..))).collect();
    let mut group = criterion.benchmark_group("solver");
    group.throughput(Throughput::Elements(systems.len() as u64)).bench_function("random", |bencher| {
        bencher
            .iter(|| systems.iter().filter(|bytes| affirun_fusion::fuzzing::may_be_solvable(*bytes)).count());
    });
}

fn text(criterion: &mut Criterion) {
    let source = Workload::Functions.source(1000);
    let module = parse(&source);
    let mut group = criterion.benchmark_group("text");
    group.throughput(Throughput::Bytes(source.text().len() as u64));
    group.bench_function("parse", |bencher| bencher.iter(|| affirun_ir::parse(source.text())));
    group.bench_function("verify", |bencher| bencher.iter(|| affirun_ir::verify(&module)));
    group.bench_function("print", |bencher| bencher.iter(|| module.to_string()));
}

/// The elements are executed ops.
fn interpreter(criterion: &mut Criterion) {
    let settings = Settings::default();
    let run = |module| affirun::run(module, &settings).expect("inputs can be made up").1.steps;
    let matmul = [parse(&Source::new("matmul", matmul(64, ['i', 'j', 'k'])))];
    let modules: Vec<Module> = generated().map(|program| program.module).collect();
    let mut group = criterion.benchmark_group("interpreter");
    for (name, modules) in [("matmul-64", &matmul[..]), ("generated", &modules)] {
        let run_all = || modules.iter().map(run).sum::<u64>();
        group
            .throughput(Throughput::Elements(run_all()))
            .bench_function(name, |bencher| bencher.iter(run_all));
    }
}

/// The elements are programs.
fn fuzzer(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("fuzzer");
    group.throughput(Throughput::Elements(PROGRAMS));
    group.bench_function("generate", |bencher| bencher.iter(|| generated().map(black_box).count()));
    let check = |index| Case::seeded(0, index, Features::default()).assert_fused_right();
    group.bench_function("generate-fuse-compare", |bencher| bencher.iter(|| (0..PROGRAMS).for_each(check)));
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2))
        .configure_from_args();
    for group in [fusion, growth, files, solver, text, interpreter, fuzzer] {
        group(&mut criterion);
    }
    criterion.final_summary();
}
