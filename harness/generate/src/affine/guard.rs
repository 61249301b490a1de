//! Conditions around a statement, or around the loads of one.

use affirun_ir::{AffineBinary, AffineExpr, AffineOp, Constraint, IntegerSet, Op, OpKind, Region, ScfOp};

use super::Generator;
use super::function::Place;
use super::index::Symbol;
use super::statement::Site;
use crate::Feature;

impl Generator<'_> {
    /// Adds a statement under a condition on its coordinates.
    pub(super) fn affine_guard(&mut self, site: &Site) {
        self.choices.note(Feature::Guards);
        let mut inside = Site { guarded: true, ..site.clone() };
        let constraint = self.constraint(&mut inside);
        let guard = self.affine_if(constraint);
        if self.choices.chance(25) {
            return self.padded_statement(guard, AffineOp::Yield.into(), &inside, site);
        }
        let same_room = inside.coordinates.iter().zip(&site.coordinates).all(|(a, b)| a.span == b.span);
        let has_else = self.choices.chance(30) && same_room;
        let opened = self.function.open();
        let value = self.expression(&inside);
        let target = self.assign(&inside, value);
        let then = self.function.close(opened, &[], Op::new(AffineOp::Yield, &[], &[]));
        let mut otherwise = Region::default();
        if has_else {
            let opened = self.function.open();
            let filler = self.function.constant(&self[target.buffer].element.clone(), 9.0);
            self.store(filler, &target);
            otherwise = self.function.close(opened, &[], Op::new(AffineOp::Yield, &[], &[]));
        }
        self.function.push(Place::Here, guard.with_region(then).with_region(otherwise));
    }

    /// Draws a constraint, and narrows the coordinate that it bounds so that subscripts can use the room.
    fn constraint(&mut self, site: &mut Site) -> Constraint {
        let chosen = self.choices.below(site.coordinates.len());
        let (index, first) = (site.coordinates[chosen].clone(), site.coordinates[0].clone());
        let (from_start, margin) = (index.starting_at(0).expr(), self.choices.within(1..=2));
        let (expr, equality) = match self.choices.below(6) {
            0 | 1 => {
                site.coordinates[chosen].span = index.span.trim(margin, 0);
                (index.starting_at(-margin).expr(), false)
            }
            2 => {
                site.coordinates[chosen].span = index.span.trim(0, margin);
                (index.reversed().starting_at(-margin).expr(), false)
            }
            3 if self.choices.enabled(Feature::Divisions) => {
                self.choices.note(Feature::Divisions);
                (AffineExpr::binary(AffineBinary::Mod, from_start, (margin + 1).into()), true)
            }
            4 if chosen > 0 => (index.expr() - first.expr(), false),
            4 if self.choices.enabled(Feature::Symbols) => {
                self.choices.note(Feature::Symbols);
                (from_start - Symbol::Shift.expr(), false)
            }
            _ => (index.starting_at(-margin).expr(), true),
        };
        Constraint { expr, equality }
    }

    /// An `affine.if` that still lacks its regions.
    pub(super) fn affine_if(&mut self, constraint: Constraint) -> Op {
        let (map, operands) = self.function.map([constraint.expr]);
        let constraints = [Constraint { expr: map.results[0].clone(), equality: constraint.equality }].into();
        Op::new(
            AffineOp::If(IntegerSet { dims: map.dims, symbols: map.symbols, constraints }),
            &operands,
            &[],
        )
    }

    /// Adds a statement under a condition on loaded data or on an argument.
    pub(super) fn data_guard(&mut self, site: &Site) {
        self.choices.note(Feature::Scf);
        if self.choices.chance(35) {
            let guard = Op::new(ScfOp::If, &[self.unless(Symbol::Shift, 0)], &[]);
            return self.padded_statement(guard, ScfOp::Yield.into(), site, site);
        }
        let value = self.expression(site);
        let scalar = self.convert(value, &self.function.ty(value).lane().clone());
        let condition = self.test(scalar);
        let opened = self.function.open();
        self.assign(&Site { guarded: true, ..site.clone() }, value);
        let then = self.function.close(opened, &[], Op::new(ScfOp::Yield, &[], &[]));
        let guard = Op::new(ScfOp::If, &[condition], &[]).with_region(then).with_region(Region::default());
        self.function.push(Place::Here, guard);
    }

    /// Adds a statement that always stores: a loaded value where `guard` holds, and a constant elsewhere.
    fn padded_statement(&mut self, mut guard: Op, terminator: OpKind, inside: &Site, site: &Site) {
        let opened = self.function.open();
        let value = self.expression(inside);
        let ty = self.function.ty(value);
        guard.regions.push(self.function.close(opened, &[], Op::new(terminator.clone(), &[value], &[])));
        let opened = self.function.open();
        let padding = self.function.constant(ty.lane(), 9.0);
        let padding = self.convert(padding, &ty);
        guard.regions.push(self.function.close(opened, &[], Op::new(terminator, &[padding], &[])));
        let result = self.function.values.add_named(ty, "padded");
        guard.results.push(result);
        self.function.push(Place::Here, guard);
        self.assign(site, result);
    }
}
