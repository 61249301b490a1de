//! Tests of the parser, the printer and the verifier through the crate's public interface.

mod against_mlir;
mod built;
mod effects;
mod limits;
mod mutate;
mod syntax;
mod threads;
mod verifier;

use affirun_ir::{Error, Module};

/// Between them, these hold every op that the crate knows.
const FIXTURES: [&str; 9] = [
    include_str!("../fixtures/affine.mlir"),
    include_str!("../fixtures/carried.mlir"),
    include_str!("../fixtures/compute.mlir"),
    include_str!("../fixtures/control.mlir"),
    include_str!("../fixtures/memref.mlir"),
    include_str!("../fixtures/vector.mlir"),
    include_str!("../fixtures/tensor.mlir"),
    include_str!("../fixtures/linalg.mlir"),
    include_str!("../fixtures/named.mlir"),
];

fn read(text: &str) -> Result<Module, Error> {
    let module = affirun_ir::parse(text)?;
    affirun_ir::verify(&module).map(|()| module)
}

/// The printed form of a valid text, which must itself print the same.
#[track_caller]
fn reprint(text: &str) -> String {
    let printed = read(text).unwrap_or_else(|error| panic!("{error} in\n{text}")).to_string();
    let again = read(&printed).unwrap_or_else(|error| panic!("{error} in\n{printed}\nprinted from\n{text}"));
    assert_eq!(again.assume_verified().to_string(), printed);
    printed
}

/// Wraps ops in a function. The first of them is on line 2.
fn in_func(arguments: &str, ops: &str) -> String {
    format!("func.func @f({arguments}) {{\n{ops}\nreturn\n}}\n")
}

fn samples(default: usize) -> usize {
    std::env::var("AFFIRUN_SAMPLES")
        .map_or(default, |count| count.parse().expect("AFFIRUN_SAMPLES is a number"))
}
