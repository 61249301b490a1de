//! The crate beside `mlir-opt`: both must read the same texts as the same modules.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{fs, thread};

use affirun_ir::{Error, ErrorKind, Op, OpKind, split};
use fastrand::Rng;

use crate::mutate::mutate;
use crate::{FIXTURES, in_func, read, reprint, samples};

const GENERIC: &[&str] = &["--mlir-print-op-generic"];
const DEBUG_INFO: &[&str] = &["--mlir-print-debuginfo"];
const MARKER: &str = "// -----\n";

/// What `mlir-opt-22` prints for each text; nothing where it refuses one or crashes on it.
fn mlir_opt(texts: &[String], flags: &[&str]) -> Vec<Option<String>> {
    let mut outputs = Vec::new();
    while outputs.len() < texts.len() {
        let batch = &texts[outputs.len()..texts.len().min(outputs.len() + 250)];
        let mut child = Command::new("mlir-opt-22")
            .args(["--split-input-file", "--allow-unregistered-dialect", "--mlir-disable-threading"])
            .args(flags)
            .env("LLVM_DISABLE_SYMBOLIZATION", "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .expect("mlir-opt-22 is installed");
        let (mut stdin, input) = (child.stdin.take().unwrap(), batch.join(&format!("\n{MARKER}")));
        let writer = thread::spawn(move || stdin.write_all(input.as_bytes()));
        let output = child.wait_with_output().unwrap();
        writer.join().unwrap().unwrap();
        // After a crash the last chunk is the empty one of the text that caused it.
        let chunks = String::from_utf8_lossy(&output.stdout).into_owned();
        outputs.extend(
            chunks.split(MARKER).map(|chunk| Some(chunk.trim().to_owned()).filter(|chunk| !chunk.is_empty())),
        );
    }
    assert_eq!(outputs.len(), texts.len());
    outputs
}

fn accepted(texts: &[String], flags: &[&str]) -> Vec<String> {
    let outputs = mlir_opt(texts, flags).into_iter().zip(texts);
    outputs.map(|(output, text)| output.unwrap_or_else(|| panic!("mlir-opt refuses\n{text}"))).collect()
}

fn assert_reprints_mean_the_same(texts: &[String], compared_as: &[&str]) {
    assert_same_modules(texts, &texts.iter().map(|text| reprint(text)).collect::<Vec<_>>(), compared_as);
}

fn assert_same_modules(texts: &[String], ours: &[String], compared_as: &[&str]) {
    for ((expected, found), text) in
        accepted(texts, compared_as).iter().zip(accepted(ours, compared_as)).zip(texts)
    {
        let difference = expected.lines().zip(found.lines()).find(|(expected, found)| expected != found);
        assert!(*expected == found, "{difference:#?}\nin\n{text}");
    }
}

fn assert_all_forms_round_trip(texts: &[String]) {
    // MLIR would print the generic ops of `tosa` in custom form.
    let known: Vec<_> = texts.iter().filter(|text| **text != FIXTURES[1]).cloned().collect();
    let located = accepted(&known, DEBUG_INFO);
    let both = accepted(texts, &[GENERIC[0], DEBUG_INFO[0]]);
    // MLIR cannot read all that it prints in custom form, such as `%r#1` in a subscript.
    let is_readable = mlir_opt(&located, &[]);
    located.iter().for_each(|text| drop(reprint(text)));
    let located: Vec<_> =
        located.into_iter().zip(is_readable).filter_map(|(text, read)| read.map(|_| text)).collect();
    assert_reprints_mean_the_same(&[texts, &accepted(texts, GENERIC), &located].concat(), GENERIC);
    assert_reprints_mean_the_same(&both, &[GENERIC[0], DEBUG_INFO[0], "--mlir-print-local-scope"]);
}

/// MLIR lets a few malformed ops through, mostly in generic form, that have no meaning to run.
fn is_refused_on_purpose(error: &Error) -> bool {
    let reasons = [
        "positive step",
        "`affine.for` must have",
        "`affine.parallel` has a block with",
        "`affine.dma_",
        "expected operand segments",
        "pack` cannot turn",
        "`vector.contract` has operands",
        "`vector.mask` yields",
        "`tensor.scatter` cannot make",
    ];
    is_foreign(error) || reasons.iter().any(|reason| error.message.contains(reason))
}

/// Whether it is the custom form of a dialect that only a command reads for us.
fn is_foreign(error: &Error) -> bool {
    const OURS: &str =
        "affine arith bufferization builtin cf complex func index linalg math memref scf tensor ub vector";
    matches!(&error.kind, ErrorKind::UnknownOp(name) if OURS.split(' ').all(|ours| name.split('.').next() != Some(ours)))
}

/// Whatever MLIR accepts must be accepted and kept. Gives the texts that only MLIR refuses.
fn judge(texts: &[String]) -> Vec<String> {
    let (mut valid, mut missed, mut false_alarms, mut refused) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for (text, theirs) in texts.iter().zip(mlir_opt(texts, GENERIC)) {
        match (read(text), theirs) {
            (Ok(_), Some(_)) => valid.push(text.clone()),
            (Ok(_), None) => missed.push(text.clone()),
            (Err(error), Some(_)) if !is_refused_on_purpose(&error) => {
                false_alarms.push(format!("{error} in\n{text}"))
            }
            (Err(_), theirs) => refused += usize::from(theirs.is_some()),
        }
    }
    assert!(false_alarms.is_empty(), "{}", false_alarms.join("\n"));
    println!(
        "of {} texts, both accept {}, only MLIR {refused}, and only we {}",
        texts.len(),
        valid.len(),
        missed.len()
    );
    assert!((texts.len() / 20..texts.len()).contains(&valid.len()));
    assert_reprints_mean_the_same(&valid, GENERIC);
    missed
}

fn assert_mutants_are_judged_alike(texts: &[String]) {
    // MLIR believes its cache of an op's maps over the strides that they came from.
    let uncached = |text: &String| text.replace("linalg.memoized_indexing_maps", "test.maps");
    let seeds: Vec<_> = texts.iter().chain(&accepted(texts, GENERIC)).map(uncached).collect();
    let mut rng = Rng::with_seed(2);
    let mutants: Vec<_> =
        (0..samples(600)).map(|turn| mutate(&seeds[turn % seeds.len()], &mut rng)).collect();
    // What is only carried through is not checked, so a few faults go unseen.
    let missed = judge(&mutants);
    assert!(missed.len() * 20 < mutants.len(), "{} faults were missed, as in\n{}", missed.len(), missed[0]);
}

fn shared_files() -> Vec<String> {
    let texts = files_in(&["corpus", "reports"]);
    assert!(texts.len() >= 452);
    texts.iter().map(|text| text.replace("// -----", "//")).collect()
}

/// The parts of the test suites that MLIR accepts.
fn suite_parts() -> Vec<String> {
    let files = files_in(&["suites", "models", "faults/reports"]);
    let parts = files.iter().flat_map(|file| split(file));
    let without_comments = |text: &str| -> String {
        text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("//")).collect()
    };
    let parts: Vec<_> = parts.map(|part| without_comments(part.text)).collect();
    let outputs = mlir_opt(&parts, GENERIC);
    parts.into_iter().zip(outputs).filter_map(|(part, output)| output.and(Some(part))).collect()
}

fn files_in(folders: &[&str]) -> Vec<String> {
    fn collect(folder: &Path, texts: &mut Vec<String>) {
        let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        for path in paths {
            if path.is_dir() {
                collect(&path, texts);
            } else if path.extension().is_some_and(|extension| extension == "mlir") {
                texts.push(fs::read_to_string(path).unwrap());
            }
        }
    }
    let shared = std::env::var_os("AFFIRUN_SHARED").expect("AFFIRUN_SHARED names the shared folder");
    let mut texts = Vec::new();
    folders.iter().for_each(|folder| collect(&Path::new(&shared).join(folder), &mut texts));
    texts
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn the_fixtures_round_trip() {
    assert_all_forms_round_trip(&FIXTURES.map(String::from));
}

#[test]
#[ignore = "needs mlir-opt-22 and AFFIRUN_SHARED"]
fn the_corpus_and_the_reports_round_trip() {
    assert_all_forms_round_trip(&shared_files());
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn our_generic_form_is_the_same_module() {
    let texts = FIXTURES.map(String::from);
    let ours: Vec<_> = texts.iter().map(|text| read(text).unwrap().generic().to_string()).collect();
    assert_same_modules(&texts, &ours, GENERIC);
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn named_ops_have_the_loops_that_mlir_gives_them() {
    let loops = |text: &str| {
        let ops = read(text).unwrap().funcs().next().unwrap().body.blocks[0].ops.clone();
        let nest = |op: Op| {
            if let OpKind::Structured(nest) = op.kind {
                Some((nest.maps.clone(), nest.iterators.clone()))
            } else {
                None
            }
        };
        ops.into_iter().filter_map(nest).collect::<Vec<_>>()
    };
    // The pass would erase an op whose result is not used.
    let used =
        |(number, line): (usize, &str)| match line.split_once("outs(").filter(|_| line.contains("linalg.")) {
            Some((_, output)) => {
                format!("%r{number} = {line}\n\"test.use\"(%r{number}) : (!{}) -> ()\n", &output[1..3])
            }
            None => format!("{line}\n"),
        };
    let text: String = FIXTURES[8].lines().enumerate().map(used).collect();
    let theirs = loops(&accepted(std::slice::from_ref(&text), &["--linalg-generalize-named-ops"])[0]);
    assert!(theirs.len() > 90 && theirs.len() == loops(&text).len());
    loops(&text).iter().zip(&theirs).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn mutants_of_the_fixtures_are_judged_alike() {
    assert_mutants_are_judged_alike(&FIXTURES.map(String::from));
}

#[test]
#[ignore = "needs mlir-opt-22 and AFFIRUN_SHARED"]
fn mutants_of_the_corpus_are_judged_alike() {
    assert_mutants_are_judged_alike(
        &shared_files().into_iter().filter(|text| text.len() < 8000).collect::<Vec<_>>(),
    );
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn the_same_values_are_affine_dimensions_and_symbols() {
    let sources = ["%n", "%iv", "%carried", "%step", "%loaded", "%two", "%zero", "%minus"];
    let definitions = [
        "%x = arith.addi $, %n : index",
        "%x = arith.divsi %n, $ : index",
        "%x = arith.divui %n, $ : index",
        "%x = arith.ceildivsi %n, $ : index",
        "%x = arith.ceildivui %n, $ : index",
        "%x = arith.floordivsi %n, $ : index",
        "%x = arith.remsi %n, $ : index",
        "%x = arith.remui %n, $ : index",
        "%x = arith.shli %n, $ : index",
        "%x = index.mul $, %n",
        "%x = index.divs %n, $",
        "%x = index.remu %n, $",
        "%x = index.shl %n, $",
        "%x = math.absi $ : index",
        "%x = math.ipowi %n, $ : index",
        "%x = arith.select %flag, $, %n : index",
        "%y = arith.index_cast $ : index to i32\n%x = arith.index_cast %y : i32 to index",
        "%x = ub.poison : index",
        "%x = affine.apply affine_map<(d0) -> (d0 + 1)>($)",
        "%x = affine.apply affine_map<()[s0] -> (s0 + 1)>()[$]",
        "%x = affine.min affine_map<(d0) -> (d0, 1)>($)",
        "%x = affine.max affine_map<()[s0] -> (s0, 1)>()[$]",
        "%x = affine.linearize_index [$, %n] by (4) : index",
        "%y, %x = affine.delinearize_index %iv into ($) : index, index",
        "%x = memref.dim %a, $ : memref<?xindex>",
        "%b = memref.alloc($) : memref<?xf32>\n%x = memref.dim %b, %zero : memref<?xf32>",
        "%b = memref.alloca($) : memref<?xf32>\n%x = memref.dim %b, %zero : memref<?xf32>",
        "%b = memref.alloc() : memref<4xf32>\n%c = memref.cast %b : memref<4xf32> to memref<?xf32>\n%x = memref.dim %c, %zero : memref<?xf32>",
        "%b = memref.subview %a[0] [$] [1] : memref<?xindex> to memref<?xindex, strided<[1]>>\n%x = memref.dim %b, %zero : memref<?xindex, strided<[1]>>",
        "%x = affine.for %k = 0 to 4 iter_args(%y = $) -> index {\naffine.yield %y : index\n}",
        "%x = affine.for %k = 0 to 4 step 2 iter_args(%y = $) -> index {\naffine.yield %y : index\n}",
        "%x = affine.if affine_set<() : (0 == 0)>() -> index {\naffine.yield $ : index\n} else {\naffine.yield $ : index\n}",
        "%x = scf.for %k = %n to %n step %two iter_args(%y = $) -> index {\nscf.yield %y : index\n}",
        "%one = arith.constant 1 : index\n%x = scf.for %k = %n to %n step %one iter_args(%y = $) -> index {\nscf.yield %y : index\n}",
        "%x = scf.execute_region -> index {\nscf.yield $ : index\n}",
        "%x = \"unknown.op\"($) : (index) -> index",
    ];
    let uses = [
        "affine.load %a[$] : memref<?xindex>",
        "affine.load %a[symbol($)] : memref<?xindex>",
        "affine.for %u = 0 to $ {\n}",
        "affine.for %u = 0 to affine_map<(d0) -> (d0)>($) {\n}",
        "affine.if affine_set<()[s0] : (s0 == 0)>()[$] {\n}",
        "affine.parallel (%u) = (0) to (symbol($)) {\n}",
        "affine.prefetch %a[symbol($)], read, locality<0>, data : memref<?xindex>",
        "affine.vector_load %a[symbol($)] : memref<?xindex>, vector<2xindex>",
        "affine.store %n, %a[symbol($)] : memref<?xindex>",
        "affine.dma_start %a[symbol($)], %a[0], %a[0], %n : memref<?xindex>, memref<?xindex>, memref<?xindex>",
        "affine.dma_wait %a[symbol($)], %n : memref<?xindex>",
    ];
    let program = |ops: String| {
        let constants = "%zero = arith.constant 0 : index\n%two = arith.constant 2 : index\n%minus = arith.constant -1 : index";
        let inner = format!(
            "scf.for %step = %n to %n step %n {{\n{constants}\n%loaded = affine.load %a[0] : memref<?xindex>\n{ops}\n}}"
        );
        let outer = format!(
            "affine.for %iv = 0 to 8 iter_args(%carried = %n) -> index {{\n{inner}\naffine.yield %n : index\n}}"
        );
        in_func("%a: memref<?xindex>, %n: index, %flag: i1", &outer)
    };
    let mut texts = Vec::new();
    for source in sources {
        texts.extend(uses.map(|used| program(used.replace('$', source))));
        for definition in definitions.map(|definition| definition.replace('$', source)) {
            texts.extend(
                uses[..2].iter().map(|used| program(format!("{definition}\n{}", used.replace('$', "%x")))),
            );
        }
    }
    assert_eq!(judge(&texts), [""; 0]);
}

#[test]
#[ignore = "needs mlir-opt-22 and AFFIRUN_SHARED"]
fn the_test_suites_are_read_and_printed_as_the_same_modules() {
    let parts = suite_parts();
    let is_read = |text: &String| !read(text).is_err_and(|error| is_refused_on_purpose(&error));
    let [custom, generic] = [parts.clone(), accepted(&parts, GENERIC)]
        .map(|texts| Vec::from_iter(texts.into_iter().filter(is_read)));
    println!(
        "of {} parts, {} are read as they are and {} in generic form",
        parts.len(),
        custom.len(),
        generic.len()
    );
    assert!(parts.len() > 2700 && custom.len() * 10 > parts.len() * 9 && generic.len() + 2 >= parts.len());
    assert_reprints_mean_the_same(&[custom, generic].concat(), &[]);
}

#[test]
#[ignore = "needs mlir-opt-22 and AFFIRUN_SHARED"]
fn mutants_of_the_test_suites_are_judged_alike() {
    let mut parts = suite_parts();
    parts.retain(|part| part.len() < 4000 && read(part).is_ok() && !part.contains("transform."));
    Rng::with_seed(3).shuffle(&mut parts);
    assert_mutants_are_judged_alike(&parts[..parts.len().min(samples(600) / 2)]);
}
