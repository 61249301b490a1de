//! The search for a smaller module, for any predicate.
//!
//! Asking a compiler costs far more for each process than for each program, so edits are tried many at a
//! time, each on its own. Those that pass are then piled up, and the tallest pile that passes is kept.

use affirun_ir::Module;
use rustc_hash::FxHashSet;

use crate::edit::Edit;
use crate::{candidates, tree};

/// How many edits go into one question.
const BATCH: usize = 48;

/// Shrinks a verified module for as long as `is_interesting` holds of it, which it must at the start.
///
/// The predicate is handed several verified candidates, and answers for as many of the first as it likes.
/// Giving no answer at all ends the search. A public function that remains keeps its name.
///
/// ```
/// let text = "func.func @f(%a: memref<8xi32>, %x: i32) {
///   affine.for %i = 0 to 8 {
///     %y = arith.muli %x, %x : i32
///     affine.store %y, %a[%i] : memref<8xi32>
///   }
///   return
/// }";
/// let stores = |module: &affirun_ir::Module| module.to_string().contains("affine.store");
/// let small = affirun_reduce::reduce_with(&affirun_ir::parse(text)?, |batch| batch.iter().map(stores).collect());
/// assert!(stores(&small) && !small.to_string().contains("affine.for"));
/// # Ok::<(), affirun_ir::Error>(())
/// ```
pub fn reduce_with(module: &Module, mut is_interesting: impl FnMut(&[Module]) -> Vec<bool>) -> Module {
    let mut best = module.clone();
    let last_id = tree::number_all(&mut best);
    let weight = Weight::of(&format!("{best:#}"));
    let mut search =
        Search { best, weight, last_id, rejected: FxHashSet::default(), ask: &mut is_interesting };
    while search.sweep() == Some(true) {}
    search.best
}

/// What the search lowers: lines, then characters outside names, then the sum of all numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Weight(usize, usize, u64);

impl Weight {
    fn of(text: &str) -> Self {
        let mut weight = Self(text.lines().count(), 0, 0);
        for word in text.split(|letter: char| !letter.is_ascii_alphanumeric() && !"%#_.".contains(letter)) {
            if word.starts_with(['%', '#']) {
                weight.1 += 3;
            } else if !word.is_empty() {
                weight.1 += 1 + word.chars().filter(|letter| !letter.is_ascii_digit()).count();
                let numbers = word.split(|letter: char| !letter.is_ascii_digit()).flat_map(str::parse::<u64>);
                weight.2 = numbers.fold(weight.2, u64::saturating_add);
            }
        }
        weight.1 += 2 * text.matches('?').count();
        // Plain loops, loads and stores are simpler than these, however long their text.
        let count = |names: &[&str]| names.iter().map(|name| text.matches(name).count()).sum::<usize>();
        weight.0 += 8 * count(&["memref.copy", "affine.parallel"]);
        weight.1 += 64 * count(&["memref.load", "memref.store", "vector_store", "call @"]);
        weight.1 += 128 * count(&["vector.load", "vector.store"]);
        weight
    }
}

struct Search<'a> {
    best: Module,
    weight: Weight,
    last_id: u32,
    /// The texts of candidates that failed.
    rejected: FxHashSet<String>,
    ask: &'a mut dyn FnMut(&[Module]) -> Vec<bool>,
}

/// Modules to ask about, with their texts.
#[derive(Default)]
struct Batch {
    modules: Vec<Module>,
    texts: Vec<String>,
}

impl Search<'_> {
    /// Tries every edit once, coarse ones first, and says whether any was kept. `None` ends the search.
    fn sweep(&mut self) -> Option<bool> {
        let before = self.weight;
        let mut tried = FxHashSet::default();
        loop {
            let (mut batch, mut edits) = (Batch::default(), Vec::new());
            for tier in candidates::by_tier(&self.best) {
                // Most fine edits are to ops that a coarse one is about to remove.
                if edits.len() >= BATCH / 8 && self.weight.0 > BATCH {
                    break;
                }
                for edit in tier {
                    if edits.len() < BATCH && tried.insert(edit.clone()) {
                        let edited = edit.apply(&self.best);
                        if edited.is_some_and(|module| self.offer(&mut batch, module)) {
                            edits.push(edit);
                        }
                    }
                }
            }
            if edits.is_empty() {
                return Some(self.weight < before);
            }
            let answers = self.answers(&batch)?;
            for unanswered in &edits[answers.len()..] {
                tried.remove(unanswered);
            }
            let mut passed: Vec<usize> = (0..answers.len()).filter(|&index| answers[index]).collect();
            passed.sort_by_cached_key(|&index| Weight::of(&batch.texts[index]));
            if let Some((&first, others)) = passed.split_first() {
                self.keep(&batch, first);
                self.pile_up(others.iter().map(|&index| &edits[index]).collect())?;
            }
        }
    }

    /// Applies as many as it can of edits that each passed alone.
    fn pile_up(&mut self, mut edits: Vec<&Edit>) -> Option<()> {
        while !edits.is_empty() {
            let (mut batch, mut applied) = (Batch::default(), Vec::new());
            for edit in edits {
                let edited = edit.apply(batch.modules.last().unwrap_or(&self.best));
                if edited.is_some_and(|module| self.offer(&mut batch, module)) {
                    applied.push(edit);
                }
            }
            if applied.is_empty() {
                break;
            }
            let height = self.answers(&batch)?.iter().rposition(|&passed| passed).map_or(0, |top| top + 1);
            if height > 0 {
                self.keep(&batch, height - 1);
            }
            // The edit above the pile clashes with it. A few more are not worth a question of their own.
            edits = applied.into_iter().skip(height + 1).collect();
            if edits.len() < 3 {
                break;
            }
        }
        Some(())
    }

    /// Adds a module to the batch if it is valid, lighter than the best, and not known to fail.
    fn offer(&self, batch: &mut Batch, module: Module) -> bool {
        if affirun_ir::verify(&module).is_err() {
            return false;
        }
        let text = format!("{module:#}");
        let is_new =
            Weight::of(&text) < self.weight && !self.rejected.contains(&text) && !batch.texts.contains(&text);
        if is_new {
            batch.modules.push(module);
            batch.texts.push(text);
        }
        is_new
    }

    fn answers(&mut self, batch: &Batch) -> Option<Vec<bool>> {
        let mut answers = (self.ask)(&batch.modules);
        answers.truncate(batch.modules.len());
        let failed = answers.iter().zip(&batch.texts).filter(|(passed, _)| !**passed);
        self.rejected.extend(failed.map(|(_, text)| text.clone()));
        Some(answers).filter(|answers| !answers.is_empty())
    }

    fn keep(&mut self, batch: &Batch, index: usize) {
        self.best = batch.modules[index].clone();
        self.weight = Weight::of(&batch.texts[index]);
        tree::number_new(&mut self.best, &mut self.last_id);
    }
}
