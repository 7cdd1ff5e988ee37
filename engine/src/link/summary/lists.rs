//! Reads named metadata.

use irstream_grammar::outline::{self, EntityKind, nodes, parts};
use irstream_grammar::scan::{self, Locals, SiteKind};
use irstream_grammar::{Span, name};
use memchr::memmem;

use super::build::Builder;
use super::model::{List, Location, Operand};
use super::nodes::{Excerpt, NodeReader};
use crate::input::{ItemId, undefined_node};
use crate::passes;
use crate::report::Result;
use crate::text::key::Key;
use crate::text::position::Position;

impl<'m> Builder<'m> {
    pub(super) fn add_lists(&mut self) -> Result<()> {
        let mut reader = NodeReader::new(self.module, &self.summary);
        for item in std::mem::take(&mut self.lists) {
            let line = Excerpt { text: self.module.read(item)?.to_vec(), item, offset: 0 };
            let Ok(EntityKind::NamedMetadata { name, operands }) =
                outline::entity(&line.text, 0).map(|entity| entity.kind)
            else {
                continue;
            };
            let token = line.text[name.range()].to_vec();
            let name = name::unescape(&token[1..]).into_owned();
            let excerpts: Vec<_> =
                parts::items(&line.text[operands.range()]).map(|it| line.part(it)).collect();
            // Asking for places in the order of the text keeps a long list linear.
            let mut at = 0;
            let mut position = self.module.position_in(item, 0)?;
            let mut operands = Vec::new();
            for excerpt in &excerpts {
                position = position
                    .after(&line.text[std::mem::replace(&mut at, excerpt.offset)..excerpt.offset]);
                let location = self.location(position);
                // Flags are told apart by their keys, and reading all of each node takes long.
                operands.push(match &name[..] {
                    List::FLAGS => self.unread_operand(excerpt, location)?,
                    _ => self.operand(excerpt, location, &mut reader)?,
                });
            }
            match &name[..] {
                List::FLAGS => self.add_flags(&excerpts, &operands, &mut reader)?,
                List::COMPILE_UNITS => self.add_producers(&excerpts, &mut reader)?,
                b"llvm.ident" => self.add_idents(&excerpts, &mut reader)?,
                _ => {}
            }
            self.summary.lists.push(List { item, token, name, operands });
        }
        self.add_class_properties(&mut reader)
    }

    pub(super) fn location_of(&self, excerpt: &Excerpt) -> Result<Location> {
        let position: Position = self.module.position_in(excerpt.item, excerpt.offset)?;
        Ok(self.location(position))
    }

    pub(super) fn operand(
        &mut self,
        excerpt: &Excerpt,
        location: Location,
        reader: &mut NodeReader<'m>,
    ) -> Result<Operand> {
        let operand = self.unread_operand(excerpt, location)?;
        Ok(Operand { content: reader.content(&excerpt.text, &self.summary)?, ..operand })
    }

    /// An operand that equals no other.
    fn unread_operand(&mut self, excerpt: &Excerpt, location: Location) -> Result<Operand> {
        if !self.is_fragment {
            self.check_references(&excerpt.text, excerpt.item, excerpt.offset, location)?;
        }
        let Location { module, line, column } = location;
        Ok(Operand {
            content: u128::from(module) << 64 | u128::from(line) << 32 | u128::from(column),
            text: self.template(&excerpt.text),
            integer: parts::integer(&excerpt.text),
            location,
        })
    }

    /// No emitter looks at a list or an appending array, so their references are checked here.
    pub(super) fn check_references(
        &mut self,
        text: &[u8],
        item: ItemId,
        offset: usize,
        location: Location,
    ) -> Result<()> {
        let sites: Vec<_> = scan::sites(text, Locals::None, &mut self.scratch).collect();
        for site in sites {
            match site.kind {
                SiteKind::Metadata(id) if self.summary.node_indexes.get(id).is_some() => {}
                SiteKind::Metadata(_) | SiteKind::OversizedId => {
                    let span = Span::new(offset + site.span.start(), offset + site.span.end());
                    return Err(undefined_node(
                        site.kind,
                        &text[site.span],
                        self.module.place_in(item, span),
                    )
                    .into());
                }
                SiteKind::Global => {
                    let name = self.summary.names.intern(&Key::of(&text[site.span]));
                    if self.summary.names[name].member.is_none() {
                        self.add_undeclared(name, location);
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add_producers(&mut self, units: &[Excerpt], reader: &mut NodeReader<'m>) -> Result<()> {
        let mut are_known = !units.is_empty();
        for unit in units {
            let node = reader.follow(unit)?.map(|node| node.text).unwrap_or_default();
            let mut fields =
                nodes::fields(&node, "!DICompileUnit").into_iter().flat_map(nodes::labelled);
            let producer = fields.find(|(label, _)| *label == b"producer:").unwrap_or_default().1;
            are_known &= passes::is_trusted_producer(producer);
        }
        self.summary.facts.has_verified_debug_info = are_known;
        Ok(())
    }

    /// Optimised code may have no pointer to show that it is for LLVM 14, but its compiler does.
    fn add_idents(&mut self, idents: &[Excerpt], reader: &mut NodeReader<'m>) -> Result<()> {
        const CLANG: &[u8] = b"clang version ";
        for ident in idents.iter().take(1).filter(|_| !self.summary.facts.has_opaque_pointers) {
            let text = reader.follow(ident)?.map(|node| node.text).unwrap_or_default();
            let version = memmem::find(&text, CLANG).map(|at| &text[at + CLANG.len()..]);
            let major =
                version.and_then(|it| name::decimal(it.split(|&byte| byte == b'.').next()?));
            self.summary.facts.has_typed_pointers |= major.is_some_and(|major| major < 15);
        }
        Ok(())
    }
}
