//! Closes the gaps that removed values leave among the unnamed ones, as LLVM 14 allows none.

use foldhash::{HashMap, HashSet};
use irstream_grammar::full::{Block, Ident, LocalId, Metadata, MetadataKind, Op, Value, ValueKind};
use irstream_grammar::lex::{self, Kind, Token};
use irstream_grammar::{Name, Span};
use memchr::memmem;

use crate::passes::structs::program::{FunctionId, Program, to_chars};
use crate::text::edit::Edits;

/// The new number for each old one that changes.
type Numbers = HashMap<u32, u32>;

/// The numbers of unnamed values that go, by function. None stands for the globals.
pub(super) type Removed = HashMap<Option<FunctionId>, HashSet<u32>>;

pub(super) struct Numbering<'a> {
    text: &'a [u8],
    /// The digits of each number that changes, in text order, and the new number.
    changes: Vec<(Span, u32)>,
}

impl<'a> Numbering<'a> {
    pub(super) fn new(program: &Program<'a>, removed: &Removed) -> Self {
        let mut numbering = Self { text: program.text, changes: Vec::new() };
        let (mut globals, mut by_function) = (Numbers::default(), HashMap::default());
        for (&scope, removed) in removed {
            if let Some(function) = scope {
                let numbers = numbering.renumber_function(program, function, removed);
                by_function.insert(program.definitions[function].0.symbol.name.name, numbers);
            } else {
                let symbols = program.entities.iter().filter_map(|entity| entity.symbol());
                globals = close_gaps(symbols.map(|symbol| symbol.name.name.into()), removed);
            }
        }
        if !globals.is_empty() || memmem::find(program.text, b"blockaddress").is_some() {
            numbering.renumber_anywhere(&globals, &by_function);
        }
        numbering.changes.sort_unstable();
        numbering.changes.dedup();
        numbering
    }

    /// The text at `span`, with the new numbers.
    pub(super) fn copy(&self, span: Span) -> String {
        let first = self.changes.partition_point(|(digits, _)| digits.start() < span.start());
        let (mut copy, mut from) = (String::new(), span.start());
        for (digits, number) in self.changes[first..].iter().take_while(|c| c.0.end() <= span.end())
        {
            copy += &to_chars(&self.text[from..digits.start()]);
            copy += &number.to_string();
            from = digits.end();
        }
        copy + &to_chars(&self.text[from..span.end()])
    }

    /// Those that lie in text which other edits replace are dropped with it.
    pub(super) fn add_to(&self, edits: &mut Edits) {
        for &(digits, number) in &self.changes {
            edits.replace(digits, itoa::Buffer::new().format(number));
        }
    }

    fn renumber_function(
        &mut self,
        program: &Program<'a>,
        function: FunctionId,
        removed: &HashSet<u32>,
    ) -> Numbers {
        let (head, body) = program.definitions[function];
        let of_block = |block: &'a Block<'a>| {
            std::iter::once(block.id).chain(block.instructions.iter().filter_map(|one| one.id))
        };
        let parameters = head.parameters.iter().map(|parameter| parameter.id);
        let numbers = close_gaps(parameters.chain(body.blocks.iter().flat_map(of_block)), removed);
        let mut names: Vec<Name> = Vec::new();
        names.extend(head.parameters.iter().filter_map(|parameter| Some(parameter.name?.name)));
        for block in body.blocks {
            names.extend(block.label.iter().flat_map(|label| self.label_names(label)));
        }
        for instruction in body.instructions() {
            let operation = &instruction.operation;
            names.extend(instruction.result.map(|span| Name::after_sigil(&self.text[span])));
            operation.for_each_value(|value, _| value_names(value, &mut names));
            operation.for_each_successor(|block| names.push(block.name));
            if let Op::Phi { incoming, .. } = operation.op {
                names.extend(incoming.iter().map(|one| one.block.name));
            }
            let operands = instruction.records.iter().flat_map(|record| record.operands);
            operands.for_each(|operand| metadata_names(operand, &mut names));
        }
        names.into_iter().for_each(|name| self.renumber(name, &numbers));
        numbers
    }

    /// A label, and the predecessors that LLVM lists in a comment after it.
    fn label_names(&self, label: &Ident<'a>) -> impl Iterator<Item = Name<'a>> + use<'a> {
        let after = self.text[label.span.end()..].trim_ascii_start();
        let list = after.strip_prefix(b"; preds = ").unwrap_or_default();
        let line = &list[..memchr::memchr(b'\n', list).unwrap_or(list.len())];
        let blocks = lex::tokens(line).filter(|token| token.kind == Kind::Local);
        blocks.map(|token| token.name()).chain([label.name])
    }

    /// Unnamed globals, and the blocks in `blockaddress`.
    fn renumber_anywhere(&mut self, globals: &Numbers, by_function: &HashMap<Name<'a>, Numbers>) {
        let mut tokens = lex::tokens(self.text);
        while let Some(token) = tokens.next() {
            if token.kind == Kind::Global {
                self.renumber(token.name(), globals);
            } else if token.is_word("blockaddress")
                && let [_, function, _, block] = tokens.clone().take(4).collect::<Vec<Token>>()[..]
                && let Some(numbers) = by_function.get(&function.name())
            {
                self.renumber(block.name(), numbers);
            }
        }
    }

    fn renumber(&mut self, name: Name<'a>, numbers: &Numbers) {
        if let Some(&number) = name.number().and_then(|old| numbers.get(&old)) {
            self.changes.push((Span::of(self.text, name.spelling()), number));
        }
    }
}

fn close_gaps<'a>(ids: impl Iterator<Item = LocalId<'a>>, removed: &HashSet<u32>) -> Numbers {
    let staying = ids.filter_map(|id| match id {
        LocalId::Number(number) if !removed.contains(&number) => Some(number),
        _ => None,
    });
    staying.zip(0..).filter(|(old, new)| old != new).collect()
}

fn value_names<'a>(value: &Value<'a>, names: &mut Vec<Name<'a>>) {
    match value.kind {
        ValueKind::Local(name) => names.push(name),
        ValueKind::Metadata(metadata) => metadata_names(metadata, names),
        _ => {}
    }
}

fn metadata_names<'a>(metadata: &Metadata<'a>, names: &mut Vec<Name<'a>>) {
    match metadata.kind {
        MetadataKind::Value(operand) => value_names(&operand.value, names),
        MetadataKind::Node(node) => node.operands.iter().for_each(|one| metadata_names(one, names)),
        _ => {}
    }
}
