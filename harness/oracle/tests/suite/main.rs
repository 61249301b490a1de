//! The oracle's integration tests, in one binary so that they link once.

mod explanation;
mod oracle;
mod power;

/// A module that must be valid.
fn parse(text: &str) -> affirun_ir::Module {
    affirun_oracle::Source::new("test.mlir", text).parse().unwrap_or_else(|error| panic!("{error}"))
}
