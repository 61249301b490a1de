//! Names for values: the user's where they are free, and fresh ones elsewhere.

use std::borrow::Cow;
use std::mem;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Piece, Printer};
use crate::text::continues_name;
use crate::{Value, Values};

static NO_VALUES: Values = Values::EMPTY;

pub(crate) struct Names<'a> {
    pub values: &'a Values,
    /// Each value's place in `taken`, once it has a name.
    given: Vec<Option<u32>>,
    /// Every name so far, and whether it is in use. MLIR lets no name hide another, even from outside a function.
    taken: IndexMap<Cow<'a, str>, bool, FxBuildHasher>,
    /// The names that go out of scope with the regions that are open.
    trail: Vec<u32>,
    /// Values that were used before their definition. Their names stay taken to the function's end,
    /// since a region in between could otherwise capture the use.
    early: Vec<u32>,
    next_number: Option<u64>,
    next_suffix: u64,
}

impl Default for Names<'_> {
    fn default() -> Self {
        let (given, taken, trail, early) = Default::default();
        Self { values: &NO_VALUES, given, taken, trail, early, next_number: None, next_suffix: 0 }
    }
}

impl<'a> Names<'a> {
    fn choose(&mut self, value: Value) -> u32 {
        let hint = self.values.name(value).unwrap_or_default();
        let is_numeric = hint.as_bytes().first().is_none_or(u8::is_ascii_digit);
        let stem: Cow<str> = match is_numeric {
            true if hint.bytes().all(|byte| byte.is_ascii_digit()) => hint.into(),
            true => Cow::default(),
            false if hint.bytes().all(continues_name) => hint.into(),
            false => {
                hint.bytes().map(|byte| if continues_name(byte) { char::from(byte) } else { '_' }).collect()
            }
        };
        let mut name = stem.clone();
        loop {
            if !name.is_empty() {
                let entry = self.taken.entry(name);
                let place = entry.index() as u32;
                if !mem::replace(entry.or_default(), true) {
                    return *self.given[value.index()].insert(place);
                }
            }
            name = if is_numeric {
                self.fresh_number().to_string().into()
            } else {
                self.next_suffix += 1;
                [&stem, "_", itoa::Buffer::new().format(self.next_suffix)].concat().into()
            };
        }
    }

    /// Fresh numbers start above the user's, so that none of those is displaced.
    fn fresh_number(&mut self) -> u64 {
        let above_all = || {
            self.values
                .names()
                .filter_map(|name| name.parse::<u32>().ok())
                .max()
                .map_or(0, |most| u64::from(most) + 1)
        };
        let number = self.next_number.unwrap_or_else(above_all);
        self.next_number = Some(number + 1);
        number
    }
}

impl Piece for Value {
    fn print(&self, printer: &mut Printer<'_>) {
        let names = &mut printer.names;
        let place = match names.given.get(self.index()) {
            Some(&Some(place)) => place,
            Some(None) => {
                let place = names.choose(*self);
                names.early.push(place);
                place
            }
            None => return put!(printer, "%<<no such value>>"),
        };
        printer.out.push('%');
        printer.out.push_str(&names.taken.keys()[place as usize]);
    }
}

impl<'a> Printer<'a> {
    pub fn define(&mut self, value: Value) {
        if self.names.given.get(value.index()) == Some(&None) {
            let name = self.names.choose(value);
            self.names.trail.push(name);
        }
    }

    /// Frees the names that `print` defines.
    pub fn scoped(&mut self, print: impl FnOnce(&mut Self)) {
        let outer = self.names.trail.len();
        print(self);
        let Names { taken, trail, .. } = &mut self.names;
        trail.drain(outer..).for_each(|name| taken[name as usize] = false);
    }

    /// Prints something that has its own values.
    pub fn isolated(&mut self, values: &'a Values, print: impl FnOnce(&mut Self)) {
        let (given, taken) = (vec![None; values.len()], mem::take(&mut self.names.taken));
        let inner = Names { values, given, taken, trail: Vec::with_capacity(32), ..Names::default() };
        let outer = mem::replace(&mut self.names, inner);
        self.scoped(print);
        let Names { mut taken, early, .. } = mem::replace(&mut self.names, outer);
        early.iter().for_each(|&name| taken[name as usize] = false);
        self.names.taken = taken;
    }
}
