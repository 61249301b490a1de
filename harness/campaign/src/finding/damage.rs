//! What a miscompile does to a program's work, from its symptom and its explanation.

use std::mem::discriminant;

use affirun_ir::Module;
use affirun_oracle::{Cause, Explanation, Provenance, Settings, Site, Symptom, store_order};

use crate::Report;

/// How many of the source's stores are searched for the one that the target saw.
const STORES: usize = 4096;

/// There are few kinds, so that one bug makes few groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum Damage {
    Lost,
    Extra,
    Flow,
    Anti,
    Output,
    Reordered,
    Race,
    Lifetime,
    Buffer,
    Unstored,
    Poison,
    Undefined,
    Wrong,
}

impl Damage {
    pub fn of(input: &Module, report: &Report) -> Self {
        let explanation = report.explanation();
        match (report.symptom(), explanation.map(|explanation| explanation.cause)) {
            (Some(Symptom::Race), _) => Self::Race,
            (Some(Symptom::BadLifetime), _) => Self::Lifetime,
            (Some(Symptom::WrongBuffer), _) => Self::Buffer,
            (_, Some(Cause::Poison)) => Self::Poison,
            (_, Some(Cause::NeverStored)) | (Some(Symptom::UndefinedValue), _) => Self::Unstored,
            // An iteration too many leaves its buffer, or not, as the sizes happen to be.
            (Some(Symptom::OutOfBounds), _) | (_, Some(Cause::RanAgain { .. })) => Self::Extra,
            // A store also runs less often where one that is overwritten was rightly dropped.
            (_, Some(Cause::NeverRan { .. })) if explanation.is_some_and(|it| it.target.store.is_none()) => {
                Self::Lost
            }
            (_, Some(Cause::OtherWriter))
                if let Some(broken) = explanation.and_then(|it| broken_dependence(input, report, it)) =>
            {
                broken
            }
            (Some(Symptom::WrongValue | Symptom::WrongCalls), _) => Self::Wrong,
            _ => Self::Undefined,
        }
    }

    pub fn word(self) -> &'static str {
        self.into()
    }

    pub fn phrase(self) -> &'static str {
        match self {
            Self::Lost => "an iteration never runs",
            Self::Extra => "a store runs too often, or an access is out of bounds",
            Self::Flow => "a load runs before an earlier nest has stored its cell",
            Self::Anti => "a store runs before an earlier nest has loaded its cell",
            Self::Output => "stores of different nests change their order",
            Self::Reordered => "accesses of one nest change their order",
            Self::Race => "iterations race",
            Self::Lifetime => "a buffer is used or freed at the wrong time",
            Self::Buffer => "a buffer is shared or freed wrongly",
            Self::Unstored => "a load has no reaching store",
            Self::Poison => "a value is poison",
            Self::Undefined => "the output has undefined behaviour",
            Self::Wrong => "a value or a call is wrong",
        }
    }

    /// Whether the way in which the program touches memory can be to blame. If not, that only lets it be seen.
    pub fn bears_on_memory(self) -> bool {
        !matches!(self, Self::Poison | Self::Undefined)
    }

    pub fn is_about_order(self) -> bool {
        matches!(self, Self::Lost | Self::Flow | Self::Anti | Self::Output | Self::Race | Self::Lifetime)
    }

    /// What it counts as where the transform has added or shrunk a buffer, if that buffer could be to blame.
    pub fn by_a_temporary(self) -> Option<Self> {
        match self {
            Self::Extra | Self::Unstored | Self::Wrong => Some(self),
            // Values that share a cell, or that are computed again, are seen at the wrong time.
            Self::Flow | Self::Anti | Self::Output | Self::Reordered => Some(Self::Wrong),
            _ => None,
        }
    }
}

/// The dependence between the two accesses whose order changed. Within one nest its kind is an accident.
fn broken_dependence(input: &Module, report: &Report, explanation: &Explanation) -> Option<Damage> {
    let Explanation { source, target, missed, .. } = explanation;
    let stores = store_order(input, report.inputs()?, &Settings::campaign(), STORES);
    let is_same = |ours: &Site, theirs: &Site| {
        (&ours.indices, &ours.value) == (&theirs.indices, &theirs.value)
            && discriminant(&ours.allocation) == discriminant(&theirs.allocation)
            && (ours.allocation == theirs.allocation || !matches!(ours.allocation, Provenance::Argument(_)))
    };
    let seen = target.store.as_ref().and_then(|theirs| stores.iter().rfind(|ours| is_same(ours, theirs)));
    let is_overwritten =
        missed.as_ref().zip(target.load.as_ref()).is_some_and(|(store, load)| store.time < load.time);
    let (kind, one, other) = match (&source.load, seen) {
        (Some(load), Some(store)) if store.time > load.time => (Damage::Anti, load, store),
        (Some(load), _) if !is_overwritten => (Damage::Flow, load, source.store.as_ref()?),
        _ => (Damage::Output, source.store.as_ref()?, seen?),
    };
    let nest = |site: &Site| site.location.frames.first()?.loops.first().map(|outermost| outermost.position);
    Some(if nest(one).is_none() || nest(one) != nest(other) { kind } else { Damage::Reordered })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merged_nests_break_the_dependence_between_their_accesses() {
        let load = |at| format!("%v = affine.load %a[{at}] : !a  affine.store %v, %b[%i] : !a");
        let store = |value, at| format!("affine.store {value}, %a[{at}] : !a");
        for (first, second, damage) in [
            (store("%x", "%i"), load("%i + 1"), Damage::Flow),
            (load("%i"), store("%x", "%i + 1"), Damage::Anti),
            (store("%x", "%i"), store("%y", "%i + 1"), Damage::Output),
        ] {
            let [source, target] = ["}\n affine.for %i = 0 to 3 {", ""].map(|between| {
                affirun_ir::parse(&format!(
                    "!a = memref<4xf32>
                     func.func @f(%a: !a, %b: !a, %x: f32, %y: f32) {{
                       affine.for %i = 0 to 3 {{ {first} {between} {second} }}
                       return
                     }}"
                ))
                .unwrap()
            });
            assert_eq!(Damage::of(&source, &crate::compare(&source, &target, &Settings::default())), damage);
        }
    }
}
