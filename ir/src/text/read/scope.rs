//! The names of values and blocks.

use std::mem;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Parsed, Parser};
use crate::{BlockId, Text, Type, Value, ValueList, Values};

/// The names of one function or module.
#[derive(Default)]
pub(crate) struct Scope<'a> {
    pub values: Values,
    /// In order of definition.
    visible: IndexMap<&'a str, ValueList, FxBuildHasher>,
    /// Results that were used before their definition, each with the place of its first use.
    awaited: FxHashMap<(&'a str, u32), (Value, usize)>,
    /// The labels of the current region.
    pub labels: Labels<'a>,
}

/// Blocks are numbered by first mention while a region is read, and by their place afterwards.
#[derive(Default)]
pub(crate) struct Labels<'a> {
    numbers: FxHashMap<&'a str, BlockId>,
    /// For each number, the offset of the first mention, and the block's place once it is defined.
    pub mentions: Vec<(usize, Option<BlockId>)>,
}

/// A block argument that is written before its region.
pub(crate) struct Argument<'a> {
    pub name: &'a str,
    pub offset: usize,
    pub ty: Type,
    pub location: Option<Text>,
}

/// Stands for the type of an awaited value until some use states it.
fn is_unstated(ty: &Type) -> bool {
    matches!(ty, Type::Int(0))
}

impl<'a> Parser<'a> {
    /// A use of a value: `%x` or `%x#1`.
    pub fn operand(&mut self) -> Parsed<Value> {
        let start = self.at;
        let name = self.name(b'%', "a value such as `%name`")?;
        let mut number = 0;
        if self.peek() == b'#' && self.byte(self.at + 1).is_ascii_digit() {
            self.at += 1;
            number = self.integer()?;
        }
        let Scope { values, visible, awaited, .. } = &mut self.scope;
        match visible.get(name).map(|group| group.get(number as usize)) {
            Some(Some(&value)) => Ok(value),
            Some(None) => self.error_at(start, format!("`%{name}` has no result number {number}")),
            None => Ok(awaited
                .entry((name, number))
                .or_insert_with(|| (values.add_named(Type::Int(0), name), start))
                .0),
        }
    }

    pub fn operand_of(&mut self, ty: &Type) -> Parsed<Value> {
        let start = self.at;
        let value = self.operand()?;
        self.check_type_at(start, value, ty)?;
        Ok(value)
    }

    /// Holds a value to the type that the current op states for it.
    #[inline]
    pub fn check_type(&mut self, value: Value, ty: &Type) -> Parsed {
        self.check_type_at(self.op_start, value, ty)
    }

    #[inline]
    fn check_type_at(&mut self, offset: usize, value: Value, ty: &Type) -> Parsed {
        if self.scope.values.ty(value).matches(ty) { Ok(()) } else { self.state_type(offset, value, ty) }
    }

    #[cold]
    fn state_type(&mut self, offset: usize, value: Value, ty: &Type) -> Parsed {
        let values = &mut self.scope.values;
        if is_unstated(values.ty(value)) {
            values.set_type(value, ty.clone());
            return Ok(());
        }
        let name = values.name(value).unwrap_or_default();
        let message = format!("`%{name}` has type `{}` elsewhere, but `{ty}` here", values.ty(value));
        self.error_at(offset, message)
    }

    pub fn check_types(&mut self, values: &[Value], types: &[Type]) -> Parsed {
        if values.len() != types.len() {
            return self.op_error(format!(
                "this op lists {} values, but {} types for them",
                values.len(),
                types.len()
            ));
        }
        values.iter().zip(types).try_for_each(|(&value, ty)| self.check_type(value, ty))
    }

    /// Defines `%name`, as a group with one value for each type, and appends the values to `defined`.
    pub fn define(
        &mut self,
        name: &'a str,
        offset: usize,
        types: &[Type],
        defined: &mut ValueList,
    ) -> Parsed {
        let mut group = ValueList::new();
        for (ty, number) in types.iter().zip(0..) {
            let awaited =
                if self.scope.awaited.is_empty() { None } else { self.scope.awaited.remove(&(name, number)) };
            let value = match awaited {
                Some((value, _)) => self.check_type_at(offset, value, ty).map(|()| value)?,
                None if types.len() == 1 => self.scope.values.add_named(ty.clone(), name),
                None => self.scope.values.add_named(ty.clone(), &format!("{name}#{number}")),
            };
            group.push(value);
            defined.push(value);
        }
        match self.scope.visible.insert(name, group) {
            None => Ok(()),
            Some(_) => self.error_at(offset, format!("`%{name}` is already defined")),
        }
    }

    /// The name of a block argument whose type is implied, or comes later.
    pub fn argument(&mut self, ty: Type) -> Parsed<Argument<'a>> {
        let offset = self.at;
        let name = self.name(b'%', "an argument such as `%name`")?;
        Ok(Argument { name, offset, ty, location: self.location()? })
    }

    /// `%name: type`, without what may follow.
    pub fn typed_argument(&mut self) -> Parsed<Argument<'a>> {
        let argument = self.argument(Type::Index)?;
        self.expect(":")?;
        Ok(Argument { ty: self.ty()?, ..argument })
    }

    pub fn define_argument(&mut self, argument: Argument<'a>, arguments: &mut ValueList) -> Parsed {
        self.define(argument.name, argument.offset, &[argument.ty], arguments)?;
        self.scope.values.set_location(arguments[arguments.len() - 1], argument.location);
        Ok(())
    }

    pub fn label(&mut self) -> Parsed<BlockId> {
        let start = self.at;
        let name = self.name(b'^', "a block such as `^name`")?;
        let Labels { numbers, mentions } = &mut self.scope.labels;
        Ok(*numbers.entry(name).or_insert_with(|| {
            mentions.push((start, None));
            BlockId(mentions.len() as u32 - 1)
        }))
    }

    /// Reads a region, and forgets the values that it defines.
    pub fn scoped<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let (outer_names, outer_labels) = (self.scope.visible.len(), mem::take(&mut self.scope.labels));
        let result = read(self)?;
        self.scope.visible.truncate(outer_names);
        self.scope.labels = outer_labels;
        Ok(result)
    }

    /// Reads the body of a function or module, which sees no values from outside.
    pub fn isolated<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<(T, Values)> {
        let visible = IndexMap::with_capacity_and_hasher(14, FxBuildHasher);
        let inner = Scope { values: Values::with_capacity(32), visible, ..Scope::default() };
        let outer = mem::replace(&mut self.scope, inner);
        let result = read(self)?;
        let inner = mem::replace(&mut self.scope, outer);
        match inner.awaited.iter().map(|(&(name, _), &(_, offset))| (offset, name)).min() {
            Some((offset, name)) => self.error_at(offset, format!("`%{name}` is not defined here")),
            None => Ok((result, inner.values)),
        }
    }
}
