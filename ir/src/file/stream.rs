//! Rewrites a file of unrelated functions a few at a time, so that their ops never leave the cache.

use itertools::Itertools;

use super::Chunk;
use crate::dialect::op::Omit;
use crate::text::{AliasNames, Mode, Printer};
use crate::{Limits, Module, verify};

/// How many functions are in memory at a time on each thread.
const BATCH: usize = 8;

impl Chunk<'_> {
    /// Appends what parsing, verifying, `change` and printing give, if the text is aliases and then valid functions that
    /// name no symbol. `change` gets a few of them at a time, on all threads of the current pool.
    ///
    /// Any other text gives nothing, and has to go through those steps as a whole.
    #[doc(hidden)]
    pub fn stream(
        &self,
        limits: &Limits,
        change: impl Fn(&mut Module) + Sync,
        out: &mut String,
    ) -> Option<()> {
        let (mut parser, mut aliases) = (self.parser(limits), Vec::new());
        let symbols = memchr::memchr_iter(b'@', self.text.as_bytes()).count();
        (symbols > BATCH && symbols == parser.likely_functions(0).count()).then_some(())?;

        parser.advance_to(0);
        while matches!(parser.peek(), b'#' | b'!') {
            aliases.push(parser.alias_definition().ok()?);
        }
        let is_wrapped = parser.eat("module");
        (is_wrapped == parser.eat("{")).then_some(())?;
        parser.region_depth = 1;
        let names = AliasNames::of(&aliases);
        let batches = parser.batches(BATCH, |ops| {
            let mut part = Module { ops, ..Module::default() };
            verify(&part).ok()?;
            change(&mut part);
            let out = String::with_capacity(BATCH << 10);
            let mut printer =
                Printer { aliases: Some(&names), mode: Mode::Verified, out, ..Printer::default() };
            printer.ops(&part.ops, Omit::Nothing);
            Some((part.funcs().map(|func| func.name.clone()).collect_vec(), printer.out))
        });
        let is_whole = is_wrapped == parser.eat("}")
            && parser.at == parser.text.len()
            && !parser.uses_resources
            && parser.check_location_aliases().is_ok()
            && batches.iter().flat_map(|(names, _)| names).unique().count() == symbols;
        is_whole.then(|| {
            out.extend(aliases.iter().flat_map(|alias| [&alias.name, " = ", &alias.definition, "\n"]));
            out.extend(
                ["module {"].into_iter().chain(batches.iter().map(|(_, text)| &**text)).chain(["\n}\n"]),
            );
        })
    }
}
