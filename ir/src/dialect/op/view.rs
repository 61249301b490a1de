//! An op seen through its signature, and the pieces that its rules are made of.

use std::ops::{Deref, Range};

use super::signature::{MOST, Signature, Size, TypeRule};
use super::*;

/// Fails with a formatted message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+));
        }
    };
}

/// The outcome of a rule: what is wrong, to follow the op's name.
pub(crate) type Rule<T = ()> = Result<T, String>;

pub(crate) type Symbols<'a> = FxHashMap<&'a str, &'a OpKind>;

/// What surrounds an op.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    /// The op that holds it; none in a module.
    pub parent: Option<&'a Op>,
    pub symbols: &'a Symbols<'a>,
}

/// An op with its values in groups. It need not be valid.
pub(crate) struct View<'a> {
    pub op: &'a Op,
    pub values: &'a Values,
    pub definition: &'static Definition,
    pub(super) signature: &'static Signature,
    pub(super) properties: Properties,
    /// Where each group should be among the operands or the results.
    spans: [Range<u32>; MOST],
}

impl Deref for View<'_> {
    type Target = Op;

    #[inline]
    fn deref(&self) -> &Op {
        self.op
    }
}

impl<'a> View<'a> {
    #[inline]
    pub fn new(op: &'a Op, values: &'a Values) -> Self {
        let definition = op.kind.definition();
        let (signature, properties) = (&definition.compiled().0, Properties::new());
        let mut view = Self { op, values, definition, signature, properties, spans: Default::default() };
        (definition.properties)(&op.kind, &mut view.properties);
        view.divide(0..signature.operands, op.operands.len());
        view.divide(signature.operands..signature.groups.len(), op.results.len());
        view
    }

    #[inline]
    fn divide(&mut self, groups: Range<usize>, total: usize) {
        let mut start = 0u32;
        for group in groups.clone() {
            let left = || {
                let later: usize = (group + 1..groups.end).map(|later| self.size(later)).sum();
                total.saturating_sub(start as usize + later)
            };
            let size = match self.signature.groups[group].size {
                Size::One => 1,
                Size::Rest => left(),
                Size::Optional => left().min(1),
                _ => self.size(group),
            };
            let end = start.saturating_add(size.try_into().unwrap_or(u32::MAX));
            self.spans[group] = std::mem::replace(&mut start, end)..end;
        }
    }

    /// The size of a group that does not depend on what the others leave.
    fn size(&self, group: usize) -> usize {
        match self.signature.groups[group].size {
            Size::One | Size::Optional | Size::Rest => 1,
            Size::Property(property) => self.properties[property].operands(),
            Size::Rank(other) => self.type_of(other).and_then(Shaped::of).map_or(0, |shaped| shaped.rank),
            Size::DynamicSizes => self.results.first().map_or(0, |&result| self.ty(result).dynamic_sizes()),
            Size::Arguments => self
                .regions
                .first()
                .and_then(|body| body.blocks.first())
                .map_or(0, |body| body.arguments.len()),
        }
    }

    #[inline]
    pub(super) fn values_of(&self, group: usize) -> &'a [Value] {
        let all = if group < self.signature.operands { &self.op.operands } else { &self.op.results };
        all.get(self.spans[group].start as usize..self.spans[group].end as usize).unwrap_or_default()
    }

    #[inline]
    fn type_of(&self, group: usize) -> Option<&'a Type> {
        self.values_of(group).first().map(|&value| self.ty(value))
    }

    /// The operands or results of this name.
    pub fn group(&self, name: &str) -> &'a [Value] {
        self.values_of(self.signature.group(name))
    }

    /// The size that each group of operands should have.
    pub(super) fn segments(&self) -> Vec<usize> {
        self.spans[..self.signature.operands].iter().map(Range::len).collect()
    }

    /// Checks the op's operands, results and regions, as far as their arguments and terminators.
    pub fn check(&self) -> Rule {
        let is_own = |value: &Value| value.index() < self.values.len();
        ensure!(
            self.operands.iter().all(is_own) && self.results.iter().all(is_own),
            "names a value of another function"
        );
        self.check_counts()?;
        for (place, group) in self.signature.groups.iter().enumerate() {
            let values = self.values_of(place);
            if let TypeRule::Class((_, needed, holds)) = group.rule {
                let wrong = values.iter().find(|&&value| !holds(self.ty(value)));
                wrong.map_or(Ok(()), |&value| self.wrong_type(value, needed))?;
            } else if let Some(rule) =
                group.rule.with_type(|other| self.type_of(other), |ty| self.all_are(values, ty))
            {
                rule?;
            }
        }
        self.check_properties()?;
        let row = &self.definition.row;
        (row.check)(self)?;
        match row.check_types {
            Some(check)
                if !self
                    .types(&self.op.operands)
                    .chain(self.types(&self.op.results))
                    .any(Type::is_carried) =>
            {
                check(self)
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn check_counts(&self) -> Rule {
        let Signature { groups, operands, regions, has_any_regions, .. } = self.signature;
        let end = |groups: Range<usize>| self.spans[groups].last().map_or(0, |span| span.end as usize);
        let (needed, found) = (end(0..*operands), self.operands.len());
        if needed != found {
            let is_indexed = groups.iter().any(|group| matches!(group.size, Size::Rank(_)));
            let hint = if is_indexed && found < needed { "has too few indices: it " } else { "" };
            return Err(format!("{hint}must have {needed} operands, not {found}"));
        }
        self.count("results", end(*operands..groups.len()), self.results.len())?;
        if *has_any_regions { Ok(()) } else { self.count("regions", regions.len(), self.regions.len()) }
    }

    #[inline]
    pub fn count(&self, what: &str, needed: usize, found: usize) -> Rule {
        ensure!(needed == found, "must have {needed} {what}, not {found}");
        Ok(())
    }

    #[inline]
    fn check_properties(&self) -> Rule {
        for (slot, property) in self.signature.properties.iter().zip(&self.properties) {
            match property {
                Property::Flags(flags) => {
                    ensure!(self.definition.row.flags.contains(*flags), "has flags that it cannot take")
                }
                Property::Map(map) => {
                    map.fault().map_or(Ok(()), |fault| Err(format!("has a map that {fault}")))?;
                    if let (Style::Subscripts, Some(group)) = (slot.style, slot.group) {
                        let (found, rank) =
                            (map.results.len(), self.shape(self.values_of(group - 1)[0])?.len());
                        ensure!(found == rank, "has {found} subscripts for a memref of rank {rank}");
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Checks that a valid op may stand where it does. An op of one block checks its own terminator.
    pub fn check_context(&self, is_last: bool, context: &Context) -> Rule {
        let row = &self.definition.row;
        let branches = matches!(&self.kind, OpKind::Unknown(unknown) if !unknown.successors.is_empty());
        if let Some(ends) = row.ends.or(branches.then_some(|_| true)) {
            ensure!(is_last, "must be the last op of its block");
            let fits = context.parent.is_some_and(|parent| ends(&parent.kind));
            ensure!(fits, "cannot end a block of `{}`", context.parent.map_or("builtin.module", Op::name));
        }
        (row.check_context)(self, context)
    }

    /// Whether writing each of its subscripts in place gives back the same map and operands.
    pub(super) fn subscripts_survive_inlining(&self) -> bool {
        self.signature.properties.iter().zip(&self.properties).all(|pair| match pair {
            (slot @ super::signature::Slot { group: Some(group), .. }, Property::Map(map)) => {
                slot.style != Style::Subscripts || survives_inlining(map, self.values_of(*group))
            }
            _ => true,
        })
    }

    /// Values in regions are not known to be in the table yet. The walk reports one that is not.
    #[inline]
    pub fn ty(&self, value: Value) -> &'a Type {
        if value.index() < self.values.len() { self.values.ty(value) } else { &Type::Int(0) }
    }

    pub fn types(&self, values: &'a [Value]) -> impl Iterator<Item = &'a Type> + Clone {
        values.iter().map(|&value| self.ty(value))
    }

    /// The type of the operand at a place that the signature guarantees.
    pub fn operand(&self, place: usize) -> &'a Type {
        self.ty(self.operands[place])
    }

    /// The type of the first result.
    pub fn result(&self) -> &'a Type {
        self.ty(self.results[0])
    }

    #[inline]
    pub fn is(&self, value: Value, ty: &Type) -> Rule {
        if self.ty(value).matches(ty) { Ok(()) } else { self.wrong_type(value, &format!("of type `{ty}`")) }
    }

    #[cold]
    pub fn wrong_type<T>(&self, value: Value, needed: &str) -> Rule<T> {
        Err(format!("needs {} to be {needed}, but it is `{}`", describe(value, self.values), self.ty(value)))
    }

    pub fn all_are(&self, values: &[Value], ty: &Type) -> Rule {
        values.iter().try_for_each(|&value| self.is(value, ty))
    }

    /// Fails with "`does` (types), but `whereas` (types)".
    pub fn same_types<'t>(
        &self,
        values: &[Value],
        types: impl IntoIterator<Item = &'t Type, IntoIter: Clone>,
        does: &str,
        whereas: &str,
    ) -> Rule {
        let types = types.into_iter();
        if types.clone().count() == values.len()
            && values.iter().zip(types.clone()).all(|(&value, ty)| self.ty(value).matches(ty))
        {
            return Ok(());
        }
        let found: Vec<_> = values.iter().map(|&value| self.ty(value)).collect();
        Err(format!("{does} ({}), but {whereas} ({})", Listed(&found), Listed(&types.collect::<Vec<_>>())))
    }

    /// The shape of a ranked memref.
    pub fn shape(&self, value: Value) -> Rule<&'a [Extent]> {
        let shape = self.ty(value).as_memref().and_then(|memref| memref.shape.as_deref());
        shape.map_or_else(|| self.wrong_type(value, "a ranked memref"), Ok)
    }

    /// Fails unless the result can be made of the first operand.
    pub fn converts(&self, is_possible: bool) -> Rule {
        ensure!(is_possible, "cannot turn `{}` into `{}`", self.operand(0), self.result());
        Ok(())
    }

    /// Fails unless the result can be made of the operands.
    pub fn makes(&self, is_possible: bool) -> Rule {
        ensure!(is_possible, "cannot make a `{}` of its operands", self.result());
        Ok(())
    }

    /// The only block of a region, and its terminator.
    pub fn block<'t>(
        &self,
        region: usize,
        arguments: impl Iterator<Item = &'t Type> + Clone,
        ends: &str,
    ) -> Rule<&'a Op> {
        let Some([Block { arguments: own, ops }]) =
            self.op.regions.get(region).map(|region| &region.blocks[..])
        else {
            return Err(format!("needs exactly one block in its region {region}"));
        };
        self.same_types(own, arguments, "has a block with the arguments", "needs")?;
        match ops.last() {
            Some(last) if last.name() == ends => Ok(last),
            Some(last) => Err(format!("cannot have a block that ends in `{}`", last.name())),
            None => Err("has a block without a terminator".into()),
        }
    }

    /// A region of one block, whose terminator hands on values of the types of `expected`.
    pub fn yields<'t>(
        &self,
        region: usize,
        arguments: impl Iterator<Item = &'t Type> + Clone,
        ends: &str,
        expected: &'a [Value],
    ) -> Rule {
        self.same_types(
            &self.block(region, arguments, ends)?.operands,
            self.types(expected),
            "yields",
            "needs",
        )
    }

    pub fn loop_body(&self, counter: &'a Type, initial: &'a [Value], ends: &str) -> Rule {
        self.same_types(&self.op.results, self.types(initial), "has the results", "its initial values are")?;
        self.yields(0, iter::once(counter).chain(self.types(initial)), ends, &self.op.results)
    }

    /// The two regions of an `if`.
    pub fn branches(&self, ends: &str) -> Rule {
        let has_else = !self.regions[1].blocks.is_empty();
        ensure!(has_else || self.results.is_empty(), "needs an else block, since it has results");
        (0..=usize::from(has_else))
            .try_for_each(|region| self.yields(region, iter::empty(), ends, &self.op.results))
    }
}

/// Each block must end in something that may be a terminator.
pub(crate) fn check_terminated(region: &Region) -> Rule {
    let ends = |op: &Op| op.kind.is_terminator() || matches!(op.kind, OpKind::Unknown(_));
    ensure!(
        region.blocks.iter().all(|block| block.ops.last().is_some_and(ends)),
        "has a block without a terminator"
    );
    Ok(())
}

pub(crate) fn describe(value: Value, values: &Values) -> String {
    values.name(value).map_or_else(|| format!("value {}", value.index()), |name| format!("`%{name}`"))
}
