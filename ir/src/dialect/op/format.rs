//! Formats: one line from which an op's custom form is both read and written.

use std::ops::Range;

use super::signature::{MOST, Signature, Size, TypeRule};
use super::*;

/// The format of a terminator that hands on `%values*`.
pub(crate) const YIELD: &str = " attr-dict{ %values : type(values)}";

/// A row's `format`, compiled: all that follows the op's name, with its spaces.
///
/// | text | meaning |
/// |---|---|
/// | `%a`, `$a`, `^a` | The operands, the property or the region of that name |
/// | `type(a, b)` | The types of those operands or results. Results come in their order; later ones are inferred |
/// | `functional(a, b)` | `(types of those operands) -> types of all results` |
/// | ` attr-dict` | The attributes, with the properties that the format does not name |
/// | `{...}` | What is there only if its first operands, property or types are |
/// | anything else | Itself |
#[derive(Default)]
pub(crate) struct Format {
    steps: Vec<Step>,
    /// Which properties it names.
    named: [bool; MOST],
    /// The groups whose types it leaves out.
    untyped: Vec<usize>,
    /// Whether it has the operands in another order than the op.
    reorders: bool,
    /// Whether the op has several groups that vary in size, which could be confused.
    is_ambiguous: bool,
}

enum Step {
    /// Text to print, and the tokens in it.
    Text(&'static str, Vec<&'static str>),
    Operands(usize),
    Property(usize),
    Region(usize),
    Types(Vec<usize>),
    Functional(Vec<usize>),
    Attributes,
    Optional(Vec<Step>),
}

fn word_length(text: &str) -> usize {
    text.bytes().take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'_').count()
}

fn tokens(mut text: &'static str) -> Vec<&'static str> {
    let next = || {
        text = text.trim_start();
        let word = word_length(text);
        let token;
        (token, text) = text.split_at_checked(if text.starts_with("->") { 2 } else { word.max(1) })?;
        Some(token)
    };
    iter::from_fn(next).collect()
}

impl Format {
    pub fn new(mut text: &'static str, signature: &Signature) -> Self {
        let operands = &signature.groups[..signature.operands];
        let is_ambiguous = operands.iter().filter(|group| group.size != Size::One).count() > 1;
        let mut format =
            Self { untyped: (0..signature.groups.len()).collect(), is_ambiguous, ..Self::default() };
        let mut order = Vec::new();
        format.steps = format.compile(&mut text, signature, &mut order);
        format.reorders = !order.is_sorted();
        // Results are inferred first, since an operand may follow one. Fixed types are checked at the operand.
        format.untyped.sort_by_key(|&group| group < signature.operands);
        format
            .untyped
            .retain(|&group| operands.get(group).is_none_or(|group| !matches!(group.rule, TypeRule::Is(_))));
        format
    }

    fn compile(
        &mut self,
        text: &mut &'static str,
        signature: &Signature,
        order: &mut Vec<usize>,
    ) -> Vec<Step> {
        const MARKS: [&str; 8] = ["%", "$", "^", "type(", "functional(", " attr-dict", "{", "}"];
        let mut steps = Vec::new();
        loop {
            let found = MARKS.into_iter().filter_map(|mark| Some((text.find(mark)?, mark))).min();
            let (at, mark) = found.unwrap_or((text.len(), ""));
            steps.extend((at > 0).then(|| Step::Text(&text[..at], tokens(&text[..at]))));
            *text = &text[at + mark.len()..];
            let length = match mark {
                "%" | "$" | "^" => word_length(text),
                "type(" | "functional(" => text.find(')').expect("a closed list") + 1,
                _ => 0,
            };
            let name = text[..length].trim_end_matches(')');
            *text = &text[length..];
            let groups = || name.split(", ").map(|name| signature.group(name)).collect::<Vec<_>>();
            steps.push(match mark {
                "%" => {
                    order.push(signature.group(name));
                    Step::Operands(signature.group(name))
                }
                "$" => {
                    let property =
                        signature.properties.iter().position(|slot| slot.name == name).expect(name);
                    self.named[property] = true;
                    order.extend(signature.properties[property].group);
                    Step::Property(property)
                }
                "^" => Step::Region(signature.regions.iter().position(|&region| region == name).expect(name)),
                "type(" => {
                    self.untyped.retain(|group| !groups().contains(group));
                    Step::Types(groups())
                }
                "functional(" => {
                    self.untyped.retain(|group| *group < signature.operands && !groups().contains(group));
                    Step::Functional(groups())
                }
                " attr-dict" => Step::Attributes,
                "{" => Step::Optional(self.compile(text, signature, order)),
                _ => return steps,
            });
        }
    }
}

/// What has been read of an op beside its draft.
#[derive(Default)]
struct Found {
    /// Where each group is among the draft's operands, or among its result types.
    spans: [Range<u32>; MOST],
    properties: Properties,
    /// Where each property is in the text; 0 for one that is yet to be read.
    offsets: [usize; MOST],
}

impl Found {
    #[inline]
    fn span(&self, group: usize) -> Range<usize> {
        self.spans[group].start as usize..self.spans[group].end as usize
    }
}

impl<'a> Parser<'a> {
    /// Reads the custom form of an op that has a format.
    pub fn formatted(&mut self, op: &mut Draft<'a>) -> Parsed<OpKind> {
        let (signature, format) = op.definition.compiled();
        let mut found = Found::default();
        signature.properties.iter().for_each(|_| found.properties.push(Property::Absent));
        self.steps(&format.steps, signature, op, &mut found)?;
        let mut infers = false;
        for &group in &format.untyped {
            infers |= !self.imply_type(group, signature, op, &mut found)?;
        }
        let groups = 0..signature.operands;
        if format.reorders {
            op.operands = groups.clone().flat_map(|group| &op.operands[found.span(group)]).copied().collect();
        }
        if format.is_ambiguous {
            op.segments = Some(groups.map(|group| found.span(group).len()).collect());
        }
        let kind = self.build(op, &mut found)?;
        if infers {
            let untyped = Op::new(kind.clone(), &op.operands, &[]);
            op.types.extend((op.definition.row.infer)(&View::new(&untyped, &self.scope.values)));
        }
        Ok(kind)
    }

    /// Gives a group the type that its rule implies. False for results that the row has to infer.
    #[inline]
    fn imply_type(
        &mut self,
        group: usize,
        signature: &Signature,
        op: &mut Draft<'a>,
        found: &mut Found,
    ) -> Parsed<bool> {
        let of = |other: usize| match found.span(other).next()? {
            first if other < signature.operands => Some(self.scope.values.ty(op.operands[first])),
            first => op.types.get(first),
        };
        let rule = signature.groups[group].rule;
        if group < signature.operands {
            let operands = &op.operands[found.span(group)];
            let fits = |ty: &Type| operands.iter().all(|&value| self.scope.values.ty(value).matches(ty));
            if let Some(ty) = rule.with_type(of, |ty| (!fits(ty)).then(|| ty.clone())).flatten() {
                operands.iter().try_for_each(|&value| self.check_type(value, &ty))?;
            }
            return Ok(true);
        }
        match (rule.with_type(of, Type::clone), rule) {
            (Some(ty), _) if signature.groups[group].size == Size::One => {
                found.spans[group] = op.types.len() as u32..op.types.len() as u32 + 1;
                op.types.push(ty);
                Ok(true)
            }
            (None, TypeRule::ElementOf(other)) => {
                let ty = of(other).map(Type::to_string).unwrap_or_default();
                self.op_error(format!("expected a type with elements, found `{ty}`"))
            }
            _ => Ok(false),
        }
    }

    fn steps(
        &mut self,
        steps: &[Step],
        signature: &Signature,
        op: &mut Draft<'a>,
        found: &mut Found,
    ) -> Parsed {
        for step in steps {
            let before = op.operands.len() as u32;
            match step {
                Step::Text(_, tokens) => self.expect_all(tokens)?,
                &Step::Operands(group) => {
                    let mut push = |p: &mut Self| match signature.groups[group].rule {
                        TypeRule::Is(ty) => p.operand_of(ty).map(|value| op.operands.push(value)),
                        _ => p.push(op),
                    };
                    match signature.groups[group].size {
                        Size::One | Size::Optional => push(self)?,
                        _ if self.peek() == b'%' => self.commas(push)?,
                        _ => {}
                    }
                    found.spans[group] = before..op.operands.len() as u32;
                }
                &Step::Property(property) => {
                    let slot = &signature.properties[property];
                    found.offsets[property] = self.at;
                    found.properties[property] = self.custom_property(slot, op)?;
                    slot.group
                        .iter()
                        .for_each(|&group| found.spans[group] = before..op.operands.len() as u32);
                }
                Step::Region(_) => op.regions.push(self.region([])?),
                Step::Types(groups) => {
                    for (turn, &group) in groups.iter().enumerate() {
                        if turn > 0 {
                            self.expect(",")?;
                        }
                        self.types_of_group(group, signature, op, found)?;
                    }
                }
                Step::Functional(groups) => {
                    let FunctionType { inputs, results } = self.signature()?;
                    let typed = groups.iter().flat_map(|&group| &op.operands[found.span(group)]);
                    self.check_types(&typed.copied().collect::<ValueList>(), &inputs)?;
                    op.types.extend(results);
                }
                Step::Attributes => self.attributes(op)?,
                Step::Optional(steps) if self.starts(steps, signature) => {
                    self.steps(steps, signature, op, found)?
                }
                Step::Optional(_) => {}
            }
        }
        Ok(())
    }

    #[inline]
    fn types_of_group(
        &mut self,
        group: usize,
        signature: &Signature,
        op: &mut Draft<'a>,
        found: &mut Found,
    ) -> Parsed {
        if group < signature.operands {
            return self.listed_types(op, found.span(group));
        }
        let before = op.types.len() as u32;
        match signature.groups[group].size {
            Size::Rest => self.results(op)?,
            _ => op.types.push(self.ty()?),
        }
        found.spans[group] = before..op.types.len() as u32;
        Ok(())
    }

    /// Whether an optional part is next.
    fn starts(&self, steps: &[Step], signature: &Signature) -> bool {
        match &steps[0] {
            Step::Text(_, tokens) if tokens.is_empty() => self.starts(&steps[1..], signature),
            Step::Text(_, tokens) => self.sees(tokens[0]),
            Step::Property(property) => match &signature.properties[*property] {
                slot if slot.style == Style::Unit => self.sees(slot.name),
                _ => starts_word(self.peek()) && !self.sees("fastmath"),
            },
            _ => self.peek() == b'%',
        }
    }

    /// Makes the kind of an op in generic form, by its signature.
    pub fn generic_kind(&mut self, op: &mut Draft<'a>) -> Parsed<OpKind> {
        self.build(op, &mut Found::default())
    }

    /// Makes the op's kind. Properties that are not yet found are taken from its dictionaries.
    #[inline(always)]
    fn build(&mut self, op: &mut Draft<'a>, found: &mut Found) -> Parsed<OpKind> {
        let slots = &op.definition.compiled().0.properties;
        for (place, slot) in slots.iter().enumerate() {
            if place == found.properties.len() {
                found.properties.push(Property::Absent);
            }
            let (value, offset) = (&mut found.properties[place], &mut found.offsets[place]);
            match (slot.style, &mut *value) {
                (Style::Flags, Property::Flags(_)) if op.entries.is_empty() => {}
                (Style::Flags, Property::Flags(flags)) => *flags |= self.listed_flags(op)?,
                (Style::Flags, _) => *value = Property::Flags(self.listed_flags(op)?),
                (Style::Count, _) => {
                    match op.segments.as_ref().zip(slot.group).and_then(|(all, at)| all.get(at)) {
                        Some(&count) => *value = Property::Int(count as i128),
                        None => return self.lacks("operandSegmentSizes"),
                    }
                }
                _ if *offset == 0 => (*value, *offset) = self.listed_property(slot, op)?,
                _ => {}
            }
        }
        let mut rest = found.properties.iter_mut();
        (op.definition.build)(&mut rest).map_or_else(
            || {
                let last = (slots.len() - rest.len()).saturating_sub(1);
                let what = format!("a valid `{}`", slots.get(last).map_or("property", |slot| slot.name));
                self.revisit(found.offsets[last].max(self.op_start), |p| p.expected(&what))
            },
            Ok,
        )
    }
}

impl<'a> Printer<'a> {
    /// Prints the custom form of a valid op that has a format.
    pub(super) fn formatted(&mut self, op: &View<'a>) {
        self.steps(&op.definition.compiled().1.steps, op);
    }

    fn steps(&mut self, steps: &[Step], op: &View<'a>) {
        for step in steps {
            match step {
                Step::Text(text, _) => put!(self, text),
                &Step::Operands(group) => put!(self, op.values_of(group)),
                &Step::Property(property) => {
                    let slot = &op.signature.properties[property];
                    let operands = slot.group.map_or(&[][..], |group| op.values_of(group));
                    self.custom_property(slot, &op.properties[property], operands);
                }
                &Step::Region(region) => self.region(&op.op.regions[region], Omit::Nothing),
                Step::Types(groups) => {
                    self.separated(groups, |printer, &group| put!(printer, TypesOf(op.values_of(group))))
                }
                Step::Functional(groups) => {
                    let typed: ValueList =
                        groups.iter().flat_map(|&group| op.values_of(group)).copied().collect();
                    self.functional(&typed, &op.results);
                }
                Step::Attributes => self.attribute_dictionary(op),
                Step::Optional(steps) if is_present(steps, op) => self.steps(steps, op),
                Step::Optional(_) => {}
            }
        }
    }

    #[inline]
    fn attribute_dictionary(&mut self, op: &View<'a>) {
        let named = &op.definition.compiled().1.named[..op.properties.len()];
        if named.iter().all(|&named| named) {
            return self.attributes(&op.attributes);
        }
        self.enclosed(" {", "}", |printer| {
            printer.properties(op, |property| !named[property]);
            op.attributes.iter().for_each(|attribute| put!(printer, attribute, ", "));
        });
    }
}

fn is_present(steps: &[Step], op: &View) -> bool {
    let anchor = |step: &Step| match step {
        &Step::Operands(group) => Some(!op.values_of(group).is_empty()),
        Step::Types(groups) => Some(!op.values_of(groups[0]).is_empty()),
        &Step::Property(property) => Some(!op.properties[property].is_empty()),
        _ => None,
    };
    steps.iter().find_map(anchor) == Some(true)
}
