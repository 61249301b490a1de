//! The verifier.

use crate::{AffineMap, Error, Module, Op, Values};

/// Checks the rules of the IR.
pub fn verify(_module: &Module) -> Result<(), Error> {
    Ok(())
}

pub(crate) fn check_op(_op: &Op, _values: &Values) -> Result<(), String> {
    Ok(())
}

pub(crate) fn map_fault(_map: &AffineMap) -> Option<&'static str> {
    None
}
