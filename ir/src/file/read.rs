//! Reads the top level of a file.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::core::{Meaning, Resources, element_count};
use crate::text::{Parsed, Parser, Word};
use crate::{Alias, Attribute, Block, Elements, GlobalInit, Literal, Module, Op, OpKind, Text, Type, Values};

/// The offset of each blob's string.
type Blobs = FxHashMap<Text, usize>;

impl Parser<'_> {
    pub(super) fn file(&mut self) -> Parsed<Module> {
        self.advance_to(0);
        let (mut aliases, mut leading, mut resources, mut blobs) =
            (Vec::new(), 0, Vec::new(), Blobs::default());
        let (ops, values) = self.isolated(|p| {
            let mut block = [Block::default()];
            while p.at < p.text.len() {
                if matches!(p.peek(), b'#' | b'!') {
                    aliases.push(p.alias_definition()?);
                } else if p.eat("{-#") {
                    p.metadata(&mut resources, &mut blobs)?;
                } else {
                    p.region_depth = usize::from(
                        !(p.sees("module") || p.sees("builtin.module") || p.sees("\"builtin.module\"")),
                    );
                    p.op(&mut block[0].ops)?;
                    leading = aliases.len();
                }
            }
            p.resolve_labels(&mut block)?;
            let [Block { ops, .. }] = block;
            Ok(ops)
        })?;
        self.check_location_aliases()?;
        aliases.iter_mut().skip(leading).for_each(|alias| alias.trails = alias.definition.starts_with("loc"));
        // One alias cannot move above another that it may use.
        let last_leading = aliases.iter().rposition(|alias| !alias.trails).unwrap_or(0);
        aliases.iter_mut().take(last_leading).for_each(|alias| alias.trails = false);

        let mut module = Module { aliases, resources, ..root(ops, values) };
        if self.uses_resources {
            self.load_resources(&mut module.ops, &module.values, &blobs)?;
        }
        Ok(module)
    }

    /// A location may use an alias that is defined further down, so this waits for the end of the file.
    pub(super) fn check_location_aliases(&mut self) -> Parsed {
        let undefined = self.location_aliases.iter().filter(|(name, _)| !self.aliases.contains_key(*name));
        match undefined.min_by_key(|(_, offset)| **offset) {
            Some((&name, &offset)) => self.error_at(offset, format!("the alias `{name}` is not defined")),
            None => Ok(()),
        }
    }

    pub(super) fn alias_definition(&mut self) -> Parsed<Alias> {
        let (start, sigil) = (self.at, self.peek());
        self.name(sigil, "an alias's name")?;
        let name = &self.text[start..self.end];
        if name.contains('.') || self.aliases.contains_key(name) {
            return self.error_at(
                start,
                format!("`{name}` is already an alias, or has a `.` as only a dialect's names may"),
            );
        }
        self.expect("=")?;
        let definition = self.at;
        let meaning = match sigil {
            b'!' => Meaning::Type(self.ty()?),
            _ if self.sees("affine_map") => Meaning::Map(self.map()?),
            _ if self.sees("affine_set") => Meaning::Set(self.set()?),
            _ => self.skip_attribute().map(|()| Meaning::Other)?,
        };
        let span = (definition, self.end);
        self.aliases.insert(name, span);
        Ok(Alias { name: name.into(), definition: self.text_of(span)?, meaning, trails: false })
    }

    /// What follows `{-#`: sections of groups of entries.
    fn metadata(&mut self, resources: &mut Vec<Resources>, blobs: &mut Blobs) -> Parsed {
        let key = |p: &mut Self| -> Parsed<Text> {
            let key = p.word_or_string("a key")?;
            p.expect(":").map(|()| key.into())
        };
        if !self.sees("#-}") {
            self.commas(|p| {
                let section = key(p)?;
                p.each("{}", |p| {
                    let group = key(p)?;
                    let entries = p.list("{}", |p| {
                        let name = key(p)?;
                        if (&*section, &*group) == ("dialect_resources", "builtin") {
                            blobs.insert(name.clone(), p.at);
                        }
                        let span = p.span(|p| p.word_or_string("a string").map(drop))?;
                        Ok((name, p.text_of(span)?))
                    })?;
                    resources.push(Resources { section: section.clone(), group, entries });
                    Ok(())
                })
            })?;
        }
        self.expect("#-}")
    }

    /// Fills in each `dense_resource`, or makes it opaque if the file does not hold its bytes.
    fn load_resources(&mut self, ops: &mut [Op], values: &Values, blobs: &Blobs) -> Parsed {
        for op in ops {
            match &mut op.kind {
                OpKind::Module(module) => self.load_resources(&mut module.ops, &module.values, blobs)?,
                OpKind::Func(func) => {
                    for block in &mut func.body.blocks {
                        self.load_resources(&mut block.ops, &func.values, blobs)?;
                    }
                }
                OpKind::Global(global) => {
                    if let GlobalInit::Dense(elements) = &mut global.init
                        && let Some(text) = self.load(elements, &global.ty, blobs)?
                    {
                        global.init = GlobalInit::Opaque(Attribute(text.into()));
                    }
                }
                OpKind::Constant(_, literal) => {
                    if let (Literal::Dense(elements), &[result]) = (&mut *literal, &op.results[..])
                        && let Some(text) = self.load(elements, values.ty(result), blobs)?
                    {
                        *literal =
                            Literal::Opaque(Attribute(format!("{text} : {}", values.ty(result)).into()));
                    }
                }
                _ => {}
            }
            for block in op.regions.iter_mut().flat_map(|region| &mut region.blocks) {
                self.load_resources(&mut block.ops, values, blobs)?;
            }
        }
        Ok(())
    }

    /// Gives the attribute's text if it names a resource that cannot be loaded.
    fn load(&mut self, elements: &mut Arc<Elements>, ty: &Type, blobs: &Blobs) -> Parsed<Option<String>> {
        let Some(name) = elements.resource.clone() else { return Ok(None) };
        let count = element_count(ty.static_shape().into_iter().flatten().map(Some));
        if let Some(&offset) = blobs.get(&name) {
            let bytes = self.revisit(offset, Self::hex_string)?;
            // A blob starts with its alignment, in four bytes.
            let bits = self.unpack(bytes.get(4..).unwrap_or_default(), ty.element().unwrap_or(ty))?;
            if let Some((bits, _)) = bits.filter(|&(_, found)| found == count) {
                Arc::make_mut(elements).bits = bits;
                return Ok(None);
            }
        }
        Ok(Some(format!("dense_resource<{}>", Word(&name))))
    }
}

/// A file that holds just one module is that module.
fn root(mut ops: Vec<Op>, values: Values) -> Module {
    if let [Op { kind: OpKind::Module(module), attributes, location, .. }] = &mut ops[..] {
        return Module {
            attributes: std::mem::take(attributes),
            location: location.take(),
            ..std::mem::take(module)
        };
    }
    Module { ops, values, ..Module::default() }
}
