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
    groups: [&'a [Value]; MOST],
    /// How many operands and results the groups should have between them.
    needed: [usize; 2],
}

impl Deref for View<'_> {
    type Target = Op;

    #[inline]
    fn deref(&self) -> &Op {
        self.op
    }
}

impl<'a> View<'a> {
    #[inline(always)]
    pub fn new(op: &'a Op, values: &'a Values) -> Self {
        let definition = op.kind.definition();
        let (signature, properties) = (&definition.compiled().0, Properties::new());
        let mut view =
            Self { op, values, definition, signature, properties, groups: [&[]; MOST], needed: [0; 2] };
        (definition.properties)(&op.kind, &mut view.properties);
        view.needed[0] = view.divide(0..signature.operands, &op.operands);
        view.needed[1] = view.divide(signature.operands..signature.groups.len(), &op.results);
        view
    }

    #[inline(always)]
    fn divide(&mut self, groups: Range<usize>, mut rest: &'a [Value]) -> usize {
        let mut needed = 0;
        for place in groups.clone() {
            let left =
                || rest.len().saturating_sub((place + 1..groups.end).map(|later| self.size(later)).sum());
            let size = match self.signature.groups[place].size {
                Size::One => 1,
                Size::Rest => left(),
                Size::Optional => left().min(1),
                Size::Property(property) => self.properties[property].operands(),
                _ => self.size(place),
            };
            (self.groups[place], rest) = rest.split_at(size.min(rest.len()));
            needed += size;
        }
        needed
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
        self.groups[group]
    }

    #[inline]
    fn type_of(&self, group: usize) -> Option<&'a Type> {
        self.values_of(group).first().map(|&value| self.ty(value))
    }

    /// The operands or results of this name.
    pub fn group(&self, name: &str) -> &'a [Value] {
        self.values_of(self.signature.group(name))
    }

    /// The size of each group of operands.
    pub(super) fn segments(&self) -> Vec<usize> {
        self.groups[..self.signature.operands].iter().map(|group| group.len()).collect()
    }

    /// Checks the op's operands, results and regions, as far as their arguments and terminators.
    pub fn check(&self) -> Rule {
        self.check_counts()?;
        for (group, values) in self.signature.groups.iter().zip(&self.groups) {
            for &value in *values {
                ensure!(value.index() < self.values.len(), "names a value of another function");
                match group.rule {
                    TypeRule::Any | TypeRule::Is(Type::Index) if matches!(self.ty(value), Type::Index) => {}
                    TypeRule::Class((_, needed, holds)) if !holds(self.ty(value)) => {
                        self.wrong_type(value, needed)?
                    }
                    rule => rule
                        .with_type(|other| self.type_of(other), |ty| self.is(value, ty))
                        .unwrap_or(Ok(()))?,
                }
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
        let Signature { groups, regions, has_any_regions, .. } = self.signature;
        let (needed, found) = (self.needed[0], self.operands.len());
        if needed != found {
            let is_indexed = groups.iter().any(|group| matches!(group.size, Size::Rank(_)));
            let hint = if is_indexed && found < needed { "has too few indices: it " } else { "" };
            return Err(format!("{hint}must have {needed} operands, not {found}"));
        }
        self.count("results", self.needed[1], self.results.len())?;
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

    #[inline(always)]
    pub fn is(&self, value: Value, ty: &Type) -> Rule {
        if self.ty(value).matches(ty) {
            Ok(())
        } else {
            self.wrong_type(value, format_args!("of type `{ty}`"))
        }
    }

    #[cold]
    pub fn wrong_type<T>(&self, value: Value, needed: impl std::fmt::Display) -> Rule<T> {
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

    /// The shape of a ranked memref or tensor.
    pub fn shape(&self, value: Value) -> Rule<&'a [Extent]> {
        self.ty(value).shape().map_or_else(|| self.wrong_type(value, "a ranked memref or tensor"), Ok)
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
