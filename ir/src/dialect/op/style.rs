//! How properties are spelled, in generic and in custom form.

use super::signature::Slot;
use super::*;

/// How generic form writes a `?` among integers.
const DYNAMIC: i64 = i64::MIN;

type Spellings = &'static [(&'static str, Flags)];

const OVERFLOW_FLAGS: Spellings = &[("nsw", Flags::NSW), ("nuw", Flags::NUW)];

const FASTMATH_FLAGS: Spellings = &[
    ("fast", Flags::FAST),
    ("reassoc", Flags::REASSOC),
    ("nnan", Flags::NNAN),
    ("ninf", Flags::NINF),
    ("nsz", Flags::NSZ),
    ("arcp", Flags::ARCP),
    ("contract", Flags::CONTRACT),
    ("afn", Flags::AFN),
];

/// For each list of flags: its keyword in custom form, its name and prefix in generic form, and its members.
const FLAG_LISTS: [(&str, &str, &str, Spellings); 2] = [
    ("overflow", "overflowFlags", "#arith.overflow", OVERFLOW_FLAGS),
    ("fastmath", "fastmath", "#arith.fastmath", FASTMATH_FLAGS),
];

/// How a property is spelled, where its value does not say.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    Plain,
    /// `unit`: its name, if it is true.
    Unit,
    /// `i64`, `i32`, `index`: a number of that type in generic form, also for an enum.
    Number(&'static str),
    /// `array`: a list that is `array<i64: 1, 2>` in generic form.
    Array,
    /// `dense`: a list that is `dense<[1, 2]> : tensor<2xi32>` in generic form.
    Dense,
    /// `mixed[]`, `mixed()`: an `array` whose `?`s are operands, as in `[1, %n]`.
    Mixed(&'static str),
    /// `subscripts`: a map and its operands, as in `[%i + 1]`, for the memref before it.
    Subscripts,
    /// `applied`: a map or set and its operands, as in `#map(%i)[%n]`.
    Applied,
    /// `bare`: a map without `affine_map<>` in custom form.
    Bare,
    /// `symbol`: `@name`.
    Symbol,
    /// `#dialect.name`: an enum that is `<case>` in custom form. `#dialect<name` is one that is a bare word.
    Enum(&'static str),
    /// `yes/no`: a `bool` that is one of two words in custom form.
    Either(&'static str, &'static str),
    /// `flags`: `exact`, `overflow<...>` and `fastmath<...>`, each after a space.
    Flags,
    /// `count`: the size of a group of operands, which has no text of its own.
    Count,
}

impl Style {
    pub fn new(name: &'static str) -> Self {
        match name {
            "" => Self::Plain,
            "unit" => Self::Unit,
            "i64" => Self::Number(""),
            "i32" => Self::Number(" : i32"),
            "index" => Self::Number(" : index"),
            "array" => Self::Array,
            "dense" => Self::Dense,
            "mixed[]" | "mixed()" => Self::Mixed(&name[5..]),
            "subscripts" => Self::Subscripts,
            "applied" => Self::Applied,
            "bare" => Self::Bare,
            "symbol" => Self::Symbol,
            "flags" => Self::Flags,
            "count" => Self::Count,
            _ if name.starts_with('#') => Self::Enum(name),
            _ => name.split_once('/').map(|(yes, no)| Self::Either(yes, no)).expect(name),
        }
    }

    pub fn has_operands(self) -> bool {
        matches!(self, Self::Mixed(_) | Self::Subscripts | Self::Applied)
    }
}

impl<'a> Parser<'a> {
    /// An attribute of any kind that a property may be.
    pub fn property(&mut self) -> Parsed<Property> {
        self.through_aliases(|p| {
            Ok(match p.peek() {
                b'[' => Property::List(p.nested(|p| p.list("[]", Self::property))?),
                b'"' => Property::Text(p.text()?),
                b'@' => Property::Text(p.symbol()?),
                b'-' | b'0'..=b'9' => {
                    let integer = p.integer()?;
                    if p.eat(":") {
                        p.ty()?;
                    }
                    Property::Int(integer)
                }
                b'#' => {
                    p.revisit(p.at, Self::dialect_symbol)?;
                    let is_named = p.name(b'#', "an attribute")?.contains('.');
                    p.within("<>", |p| if is_named { p.case() } else { p.case().and_then(|_| p.case()) })?
                }
                _ if p.sees("affine_map") => Property::Map(p.map()?),
                _ if p.sees("affine_set") => Property::Set(p.set()?),
                _ if p.eat("array") => Property::List(p.within("<>", Self::array)?),
                _ if p.eat("dense") => p.nested(Self::dense_list)?,
                _ => p.case()?,
            })
        })
    }

    fn case(&mut self) -> Parsed<Property> {
        self.word("an attribute").map(|word| Property::Word(word.into()))
    }

    fn array(&mut self) -> Parsed<Vec<Property>> {
        let mut items = Vec::new();
        self.ty()?;
        if self.eat(":") {
            self.nested(|p| p.commas(|p| p.property().map(|item| items.push(item))))?;
        }
        Ok(items)
    }

    /// What follows `dense`: `<[1, 2]> : tensor<2xi32>`.
    fn dense_list(&mut self) -> Parsed<Property> {
        let empty = Property::List(Vec::new());
        let value = self.within("<>", |p| if p.sees(">") { Ok(empty) } else { p.property() })?;
        self.expect(":")?;
        let length = self.revisit(self.at, |p| {
            p.word("a type")?;
            p.expect("<")?;
            Ok(p.take_to(p.scan(p.at, |byte| byte.is_ascii_digit())).parse())
        })?;
        self.ty()?;
        match (value, length) {
            (list @ Property::List(_), _) => Ok(list),
            // Each entry stands for something else in the text, so there cannot be more of them than bytes.
            (splat, Ok(length)) if length <= self.text.len() => {
                // Such an entry takes the room of four elements.
                self.charge_elements(4 * length).map(|()| Property::List(vec![splat; length]))
            }
            _ => self.op_error("this op has a list of an impossible length"),
        }
    }

    /// Takes a property from the op's dictionaries, and gives its offset too.
    pub(super) fn listed_property(&mut self, slot: &Slot, op: &mut Draft<'a>) -> Parsed<(Property, usize)> {
        let Some(Entry { span: (start, end), .. }) = op.take(slot.name) else {
            return if slot.is_optional { Ok((Property::Absent, 0)) } else { self.lacks(slot.name) };
        };
        let mut value = match slot.style {
            Style::Unit => Property::Int((&self.text[start..end] != "false").into()),
            Style::Symbol => Property::Text(self.revisit(start, |p| p.through_aliases(Self::symbol))?),
            _ => self.revisit(start, Self::property)?,
        };
        if let (Style::Mixed(_), Property::List(items)) = (slot.style, &mut value) {
            let is_dynamic =
                |item: &&mut Property| matches!(item, Property::Int(int) if *int == DYNAMIC.into());
            items.iter_mut().filter(is_dynamic).for_each(|item| *item = Property::Absent);
        }
        Ok((value, start))
    }

    /// A property in custom form. Its operands go to the op.
    pub(super) fn custom_property(&mut self, slot: &Slot, op: &mut Draft<'a>) -> Parsed<Property> {
        Ok(match slot.style {
            Style::Subscripts => Property::Map(self.subscripts(&mut op.operands)?),
            Style::Flags => match self.custom_flags()? {
                flags if op.definition.row.flags.contains(flags) => Property::Flags(flags),
                _ => return self.op_error("the op has flags that it cannot take"),
            },
            Style::Unit => self.expect(slot.name).map(|()| Property::Int(1))?,
            Style::Mixed(brackets) => {
                let entry = |extent: Extent| extent.map_or(Property::Absent, |int| Property::Int(int.into()));
                Property::List(self.mixed(brackets, op)?.into_iter().map(entry).collect())
            }
            Style::Applied => {
                let map = self.map()?;
                self.map_operands(map.dims, map.symbols, op).map(|()| Property::Map(map))?
            }
            Style::Bare => Property::Map(self.bare_map()?),
            Style::Symbol => Property::Text(self.symbol()?),
            Style::Either(yes, _) if self.eat(yes) => Property::Int(1),
            Style::Either(_, no) if self.eat(no) => Property::Int(0),
            Style::Either(yes, no) => return self.expected(&format!("`{no}` or `{yes}`")),
            Style::Enum(_) if self.peek() == b'<' => self.within("<>", Self::case)?,
            _ if matches!(self.peek(), b'-' | b'0'..=b'9') => Property::Int(self.integer()?),
            _ => self.property()?,
        })
    }

    #[inline]
    pub fn custom_flags(&mut self) -> Parsed<Flags> {
        let mut flags = Flags::NONE;
        if self.peek() != b':' {
            if self.eat("exact") {
                flags = Flags::EXACT;
            }
            for (keyword, _, _, spellings) in FLAG_LISTS {
                if self.eat(keyword) {
                    flags |= self.flag_list(spellings)?;
                }
            }
        }
        Ok(flags)
    }

    /// Takes the flags that stand in the op's dictionaries.
    pub fn listed_flags(&mut self, op: &mut Draft<'a>) -> Parsed<Flags> {
        let mut flags = if op.take("isExact").is_some() && op.definition.row.flags.contains(Flags::EXACT) {
            Flags::EXACT
        } else {
            Flags::NONE
        };
        for (_, name, prefix, spellings) in FLAG_LISTS {
            let listed =
                self.optional(op, name, |p| p.expect(prefix).and_then(|()| p.flag_list(spellings)))?;
            // MLIR ignores flags of a kind that the op does not have.
            flags |= listed.filter(|&listed| op.definition.row.flags.contains(listed)).unwrap_or_default();
        }
        Ok(flags)
    }

    fn flag_list(&mut self, spellings: Spellings) -> Parsed<Flags> {
        let flag = |word: &str| match word {
            "none" => Some(Flags::NONE),
            _ => spellings.iter().find(|(name, _)| *name == word).map(|&(_, flag)| flag),
        };
        Ok(self.list("<>", |p| p.spelled("a flag", flag))?.into_iter().collect())
    }
}

impl Printer<'_> {
    /// `name = value, `, for a dictionary.
    pub fn listed_property(&mut self, name: &str, value: &Property, style: Style) {
        match (value, style) {
            (_, Style::Count) => {}
            (_, Style::Unit) => put!(self, name, ", "),
            (Property::Flags(flags), _) => {
                put!(self, if flags.contains(Flags::EXACT) { "isExact, " } else { "" });
                for (_, name, prefix, spellings) in FLAG_LISTS {
                    self.flag_list(&[name, " = ", prefix], *flags, spellings, ", ");
                }
            }
            _ => {
                put!(self, name, " = ");
                self.property(value, style);
                put!(self, ", ");
            }
        }
    }

    fn property(&mut self, value: &Property, style: Style) {
        match (value, style) {
            (Property::List(items), Style::Array | Style::Mixed(_)) => {
                put!(self, if items.is_empty() { "array<i64" } else { "array<i64: " });
                self.separated(items, |printer, item| printer.property(item, style));
                put!(self, ">");
            }
            (Property::List(items), _) => {
                put!(self, if style == Style::Dense { "dense<[" } else { "[" });
                self.separated(items, |printer, item| printer.property(item, style));
                put!(self, "]");
                if style == Style::Dense {
                    put!(self, "> : tensor<", items.len(), "xi32>");
                }
            }
            (Property::Case(_, name), Style::Enum(prefix)) => {
                put!(self, prefix, if prefix.contains('<') { " " } else { "<" }, name, ">")
            }
            (Property::Case(number, _), Style::Number(suffix)) => put!(self, number, suffix),
            (Property::Case(_, name), _) => put!(self, name),
            (Property::Int(int), Style::Number(suffix)) => put!(self, *int as i64, suffix),
            (Property::Int(int), _) => put!(self, *int as i64),
            (Property::Text(name), Style::Symbol) => put!(self, "@", Word(name)),
            (Property::Text(text), _) => put!(self, Quoted(text)),
            (Property::Map(map), _) => put!(self, map),
            (Property::Set(set), _) => put!(self, set),
            (Property::Absent | Property::Word(_) | Property::Flags(_), _) => put!(self, DYNAMIC),
        }
    }

    /// A property and its operands in custom form.
    pub(super) fn custom_property(&mut self, slot: &Slot, value: &Property, mut operands: &[Value]) {
        match (value, slot.style) {
            (Property::Flags(flags), _) => self.custom_flags(*flags),
            (Property::Map(map), Style::Subscripts) => {
                put!(self, "[");
                self.inline(&map.results, map.dims, operands);
                put!(self, "]");
            }
            (Property::Map(map), Style::Applied) => {
                put!(self, map);
                self.map_operands(map.dims, operands);
            }
            (Property::Map(map), Style::Bare) => self.bare_map(map),
            (Property::List(items), Style::Mixed(brackets)) => {
                let extent =
                    |item: &Property| if let Property::Int(int) = item { Some(*int as i64) } else { None };
                self.mixed(brackets, items.iter().map(extent), &mut operands);
            }
            (_, Style::Unit) => put!(self, slot.name),
            (_, Style::Either(yes, no)) => put!(self, if value.is_empty() { no } else { yes }),
            (Property::Case(_, name), Style::Enum(prefix)) if !prefix.contains('<') => {
                put!(self, "<", name, ">")
            }
            (_, Style::Symbol) => self.property(value, Style::Symbol),
            _ => self.property(value, Style::Plain),
        }
    }

    #[inline]
    pub fn custom_flags(&mut self, flags: Flags) {
        if flags != Flags::NONE {
            put!(self, if flags.contains(Flags::EXACT) { " exact" } else { "" });
            FLAG_LISTS.iter().for_each(|list| self.flag_list(&[" ", list.0], flags, list.3, ""));
        }
    }

    fn flag_list(&mut self, before: &[&str], flags: Flags, spellings: Spellings, after: &str) {
        let set: Vec<_> =
            spellings.iter().filter(|(_, flag)| flags.contains(*flag)).map(|pair| pair.0).collect();
        if let Some(&first) = set.first() {
            before.iter().for_each(|text| put!(self, text));
            put!(self, "<", if first == "fast" { &set[..1] } else { &set[..] }, ">", after);
        }
    }
}
