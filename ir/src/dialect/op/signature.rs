//! The operands, properties, regions and results that an op has.

use super::*;

/// The most groups of values, and the most properties, that a signature has.
pub(crate) const MOST: usize = 8;

/// A row's `signature`, compiled. It is a list of these, with the results after `->`:
///
/// | entry | meaning |
/// |---|---|
/// | `%a`, `%a?`, `%a*` | One value, one or none, or any number. Only one operand group may have `?` or `*` |
/// | `%a[b]` | As many as the operand `b` has dimensions, the result `b` has `?`s, the region `b` has arguments, or the `count` property `b` says |
/// | `%a: rule` | Values whose type is `index`, `i1`, one of the [`CLASSES`], `type(b)`, `element(b)`, or `bool(b)`: the shape of `b` with `i1` |
/// | `name`, `name?` | A property, under its name in generic form; with `?`, one that may be left out |
/// | `name: style` | A property with a [`Style`]. Some styles have operands, which stand at this place |
/// | `^body`, `^cases*` | One region, or any number |
#[derive(Default)]
pub(crate) struct Signature {
    /// The groups of operands, then those of results.
    pub groups: Vec<Group>,
    /// How many of the groups are operands.
    pub operands: usize,
    /// How many groups at the start are single operands, so that their number is their place.
    pub singles: usize,
    pub properties: Vec<Slot>,
    pub regions: Vec<&'static str>,
    pub has_any_regions: bool,
    /// For each effect, the group that it names.
    pub affected: Vec<usize>,
}

pub(crate) struct Group {
    pub name: &'static str,
    pub size: Size,
    pub rule: TypeRule,
}

/// How many values a group has.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Size {
    One,
    Optional,
    Rest,
    Rank(usize),
    DynamicSizes,
    Arguments,
    Property(usize),
}

#[derive(Clone, Copy)]
pub(crate) enum TypeRule {
    Any,
    Is(&'static Type),
    Class(&'static Class),
    SameAs(usize),
    ElementOf(usize),
    BoolOf(usize),
}

/// A name for some types, the words for them in a message, and the test.
type Class = (&'static str, &'static str, fn(&Type) -> bool);

/// The classes of scalars take vectors and tensors of those too. A type that is only carried may be any scalar or vector.
const CLASSES: &[Class] = &[
    ("float", "a float", |ty| matches!(ty.scalar(), Type::Float(_) | Type::Opaque(_))),
    ("int", "an integer of a stated width", |ty| matches!(ty.scalar(), Type::Int(_) | Type::Opaque(_))),
    ("integer", "an integer or an index", |ty| {
        matches!(ty.scalar(), Type::Int(_) | Type::Index | Type::Opaque(_))
    }),
    ("any_integer", "an integer or an index", |ty| {
        ty.scalar().may_be_integer() || *ty.scalar() == Type::Index
    }),
    ("vector", "a vector", |ty| matches!(ty, Type::Vector(_) | Type::Scalable(_) | Type::Opaque(_))),
    ("complex", "a complex number", |ty| matches!(ty, Type::Complex(_) | Type::Opaque(_))),
    ("memref", "a ranked memref", |ty| ty.as_memref().is_some_and(|memref| memref.shape.is_some())),
    ("any_memref", "a memref", |ty| ty.as_memref().is_some()),
    ("ranked", "a ranked memref or tensor", |ty| ty.shape().is_some()),
    ("tensor", "a ranked tensor", |ty| ty.as_tensor().is_some_and(|tensor| tensor.shape.is_some())),
    ("any_tensor", "a tensor", |ty| ty.as_tensor().is_some()),
    ("shaped", "a memref or a tensor", |ty| matches!(ty, Type::MemRef(_) | Type::Tensor(_))),
];

/// A property of a signature.
pub(crate) struct Slot {
    pub name: &'static str,
    pub style: Style,
    pub is_optional: bool,
    /// The operands that it counts.
    pub group: Option<usize>,
}

impl Signature {
    pub fn new(row: &Row) -> Self {
        let (inputs, results) = row.signature.split_once("-> ").unwrap_or((row.signature, ""));
        let entries = |list: &'static str| list.split(',').map(str::trim).filter(|entry| !entry.is_empty());
        let mut this = Self::default();
        let mut references = Vec::new();
        entries(inputs).for_each(|entry| this.add(entry, &mut references));
        this.operands = this.groups.len();
        entries(results).for_each(|entry| this.add(entry, &mut references));
        for (group, counter, rule) in references {
            this.groups[group].rule = this.type_rule(rule);
            if let Some(counter) = counter {
                this.groups[group].size = this.counted_by(counter, group);
            }
        }
        this.singles =
            this.groups[..this.operands].iter().take_while(|group| group.size == Size::One).count();
        this.affected =
            row.effects.iter().map(|effect| effect.group().map_or(0, |name| this.group(name))).collect();
        assert!(this.groups.len() <= MOST && this.properties.len() <= MOST, "{}", row.signature);
        this
    }

    /// An entry may refer to later ones, so what it says of its size and type is only noted.
    fn add(
        &mut self,
        entry: &'static str,
        references: &mut Vec<(usize, Option<&'static str>, &'static str)>,
    ) {
        let (head, rule) = entry.split_once(": ").unwrap_or((entry, ""));
        let (head, counter) = head.split_once('[').map_or((head, None), |(a, b)| (a, b.strip_suffix(']')));
        let name = head.trim_matches(['%', '^', '?', '*']);
        let size = match head.chars().last() {
            Some('?') => Size::Optional,
            Some('*') => Size::Rest,
            _ => Size::One,
        };
        if head.starts_with('%') {
            references.push((self.groups.len(), counter, rule));
            self.groups.push(Group { name, size, rule: TypeRule::Any });
        } else if head.starts_with('^') {
            self.regions.push(name);
            self.has_any_regions = size == Size::Rest;
        } else {
            let style = Style::new(rule);
            let group = style.has_operands().then_some(self.groups.len());
            let size_of_group = Size::Property(self.properties.len());
            self.groups.extend(group.map(|_| Group {
                name,
                size: size_of_group,
                rule: TypeRule::Is(&Type::Index),
            }));
            let is_optional = size == Size::Optional || matches!(style, Style::Unit | Style::Flags);
            self.properties.push(Slot { name, style, is_optional, group });
        }
    }

    fn counted_by(&mut self, name: &str, group: usize) -> Size {
        if let Some(property) = self.properties.iter().position(|slot| slot.name == name) {
            self.properties[property].group.get_or_insert(group);
            Size::Property(property)
        } else if self.regions.contains(&name) {
            Size::Arguments
        } else if self.group(name) < self.operands {
            Size::Rank(self.group(name))
        } else {
            Size::DynamicSizes
        }
    }

    fn type_rule(&self, rule: &str) -> TypeRule {
        match rule.trim_end_matches(')').split_once('(') {
            Some(("type", other)) => TypeRule::SameAs(self.group(other)),
            Some(("element", other)) => TypeRule::ElementOf(self.group(other)),
            Some(("bool", other)) => TypeRule::BoolOf(self.group(other)),
            _ if rule.is_empty() => TypeRule::Any,
            _ if rule == "index" => TypeRule::Is(&Type::Index),
            _ if rule == "i1" => TypeRule::Is(&Type::Int(1)),
            _ => TypeRule::Class(CLASSES.iter().find(|class| class.0 == rule).expect(rule)),
        }
    }

    pub fn group(&self, name: &str) -> usize {
        self.groups.iter().position(|group| group.name == name).expect(name)
    }
}

impl TypeRule {
    /// Hands on the one type that the rule allows, if there is one. `of` gives the type of a group.
    #[inline(always)]
    pub fn with_type<'t, T>(
        self,
        of: impl Fn(usize) -> Option<&'t Type>,
        then: impl FnOnce(&Type) -> T,
    ) -> Option<T> {
        let ty = match self {
            Self::Any | Self::Class(_) => return None,
            Self::Is(ty) => ty,
            Self::SameAs(group) => of(group)?,
            Self::ElementOf(group) => of(group)?.element()?,
            Self::BoolOf(group) => return Some(then(&of(group)?.with_lane(Type::Int(1)))),
        };
        Some(then(ty))
    }
}
