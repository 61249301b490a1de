//! Properties: the attributes that give an op its meaning, on their way between its kind and the text.

use std::slice::IterMut;

use smol_str::SmolStr;

use super::*;

pub(crate) type Properties = SmallVec<[Property; 2]>;

/// The value of a property.
#[derive(Clone, Default, PartialEq)]
pub(crate) enum Property {
    /// One that is left out, or a `?` in a list.
    #[default]
    Absent,
    Int(i128),
    /// A variant of an enum or a `bool`, as it is read.
    Word(SmolStr),
    /// The number and the name of a variant, for printing.
    Case(u32, &'static str),
    Text(Text),
    Map(AffineMap),
    Set(IntegerSet),
    Flags(Flags),
    List(Vec<Property>),
}

impl Property {
    /// How many operands it stands for.
    #[inline]
    pub fn operands(&self) -> usize {
        match self {
            Self::Map(map) => map.inputs(),
            Self::Set(set) => set.inputs(),
            Self::List(items) => items.iter().filter(|item| matches!(item, Self::Absent)).count(),
            Self::Int(count) => *count as usize,
            Self::Case(count, _) => *count as usize,
            _ => 0,
        }
    }

    /// Whether it says no more than leaving it out would.
    pub fn is_empty(&self) -> bool {
        match self {
            Self::List(items) => items.is_empty(),
            _ => matches!(self, Self::Absent | Self::Case(0, "false")),
        }
    }

    /// The variant among `all` that has this number or name.
    pub fn case<T: Copy>(self, all: &[T], from_name: impl Fn(&str) -> Option<T>) -> Option<T> {
        match self {
            Self::Int(number) => all.get(usize::try_from(number).ok()?).copied(),
            Self::Word(name) => from_name(&name),
            Self::Text(name) => from_name(&name),
            _ => None,
        }
    }
}

/// A part of an op's kind that is one property or several. The defaults suit a row that spells it by code.
pub(crate) trait Payload: Sized {
    /// Nothing if the next properties are of another kind, or out of range.
    fn take(_from: &mut IterMut<Property>) -> Option<Self> {
        None
    }

    fn give(&self, _to: &mut Properties) {}

    fn take_one(property: Property) -> Option<Self> {
        Self::take(&mut [property].iter_mut())
    }
}

/// Implements [`Payload`] for a struct by its fields, or for a type that is one property.
macro_rules! payload {
    ($name:ident { $($field:ident),* }) => {
        impl Payload for $name {
            fn take(from: &mut std::slice::IterMut<Property>) -> Option<Self> {
                Some(Self { $($field: Payload::take(from)?),* })
            }

            fn give(&self, to: &mut Properties) {
                $(self.$field.give(to);)*
            }
        }
    };
    ($($ty:ty),*: $property:pat => $take:expr, $this:ident => $give:expr) => {$(
        impl Payload for $ty {
            #[inline]
            #[allow(unreachable_patterns)]
            fn take(from: &mut std::slice::IterMut<Property>) -> Option<Self> {
                match std::mem::take(from.next()?) {
                    $property => $take,
                    _ => None,
                }
            }

            #[inline]
            fn give(&self, to: &mut Properties) {
                let $this = self;
                to.push($give);
            }
        }
    )*};
}

payload!(u8, u32, u64, i64: Property::Int(int) => int.try_into().ok(), int => Property::Int((*int).into()));
payload!(i128: Property::Int(int) => Some(int), int => Property::Int(*int));
payload!(Text: Property::Text(text) => Some(text), text => Property::Text(text.clone()));
payload!(AffineMap: Property::Map(map) => Some(map), map => Property::Map(map.clone()));
payload!(IntegerSet: Property::Set(set) => Some(set), set => Property::Set(set.clone()));
payload!(Flags: Property::Flags(flags) => Some(flags), flags => Property::Flags(*flags));
payload!(bool: property => match property {
    Property::Absent => Some(false),
    _ => property.case(&[false, true], |name| name.parse().ok()),
}, truth => if *truth { Property::Case(1, "true") } else { Property::Case(0, "false") });

impl<T: Payload> Payload for Option<T> {
    fn take(from: &mut IterMut<Property>) -> Option<Self> {
        match from.as_slice().first()? {
            Property::Absent => from.next().map(|_| None),
            _ => T::take(from).map(Some),
        }
    }

    fn give(&self, to: &mut Properties) {
        match self {
            Some(value) => value.give(to),
            None => to.push(Property::Absent),
        }
    }
}

fn list<T: Payload>(items: &[T]) -> Property {
    let mut list = Properties::with_capacity(items.len());
    items.iter().for_each(|item| item.give(&mut list));
    Property::List(list.into_vec())
}

impl<T: Payload> Payload for Vec<T> {
    fn take(from: &mut IterMut<Property>) -> Option<Self> {
        match from.next()? {
            Property::Absent => Some(Vec::new()),
            Property::List(items) => items.chunks_mut(1).map(|item| T::take(&mut item.iter_mut())).collect(),
            _ => None,
        }
    }

    fn give(&self, to: &mut Properties) {
        to.push(list(self));
    }
}

impl<T: Payload> Payload for Arc<[T]> {
    fn take(from: &mut IterMut<Property>) -> Option<Self> {
        Vec::take(from).map(Self::from)
    }

    fn give(&self, to: &mut Properties) {
        to.push(list(self));
    }
}

impl<T: Payload> Payload for Arc<T> {
    fn take(from: &mut IterMut<Property>) -> Option<Self> {
        T::take(from).map(Self::new)
    }

    fn give(&self, to: &mut Properties) {
        T::give(self, to);
    }
}

/// Declares an enum whose variants each have one spelling in MLIR.
macro_rules! spelled {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = concat!("`", $text, "`.")] $variant),*
        }

        impl $name {
            /// Every variant.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// How MLIR spells it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text),*
                }
            }

            /// The variant that MLIR spells so.
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }

        payload!($name: property => property.case(Self::ALL, Self::from_name),
            case => Property::Case(*case as u32, case.name()));
    };
}
