//! Names for new values, which clash with none that the module has.

use foldhash::{HashMap, HashSet};
use irstream_grammar::full::LocalId;
use irstream_grammar::name::write_name;

use crate::passes::structs::program::{FunctionId, Program, to_chars};
use crate::passes::structs::trace::Label;

/// LLVM refuses a local name of more than 1024 bytes.
const LONGEST_PART: usize = 480;

/// The names of one function, or of the globals.
struct Scope {
    taken: HashSet<Vec<u8>>,
    /// The next number that tells names apart.
    counter: usize,
}

pub(super) struct Names<'a, 'p> {
    program: &'p Program<'a>,
    scopes: HashMap<Option<FunctionId>, Scope>,
}

impl<'a, 'p> Names<'a, 'p> {
    pub(super) fn new(program: &'p Program<'a>) -> Self {
        Self { program, scopes: HashMap::default() }
    }

    /// The name of the leaf at `path` in a root, such as `%p.0.1`. Unnamed `%7` gives `%v7.0.1`.
    pub(super) fn leaf(&mut self, root: &Label, path: &str) -> String {
        let stem = match root.id {
            LocalId::Name(name) if name.spelling().len() <= LONGEST_PART => name.bytes().into(),
            LocalId::Name(_) => b"v".to_vec(),
            LocalId::Number(number) => format!("v{number}").into_bytes(),
        };
        let path = if path.is_empty() || path.len() > LONGEST_PART { ".0" } else { path };
        let scope = self.scope(root.function);
        let mut name = [&stem, path.as_bytes()].concat();
        while !scope.taken.insert(name.clone()) {
            name = [&stem, format!("_{}{path}", scope.next_number()).as_bytes()].concat();
        }
        let mut spelling = vec![if root.function.is_some() { b'%' } else { b'@' }];
        write_name(&mut spelling, &name);
        to_chars(&spelling)
    }

    pub(super) fn temporary(&mut self, function: FunctionId) -> String {
        let scope = self.scope(Some(function));
        loop {
            let name = format!("split{}", scope.next_number());
            if !scope.taken.contains(name.as_bytes()) {
                return format!("%{name}");
            }
        }
    }

    /// Takes the global name `name`, and tells whether it was free.
    pub(super) fn claim_global(&mut self, name: &str) -> bool {
        self.scope(None).taken.insert(name.into())
    }

    fn scope(&mut self, function: Option<FunctionId>) -> &mut Scope {
        self.scopes.entry(function).or_insert_with(|| Scope::of(self.program, function))
    }
}

impl Scope {
    fn of(program: &Program, function: Option<FunctionId>) -> Self {
        let mut ids: Vec<LocalId> = Vec::new();
        if let Some((head, body)) = function.map(|id| program.definitions[id]) {
            ids.extend(head.parameters.iter().map(|parameter| parameter.id));
            ids.extend(body.blocks.iter().map(|block| block.id));
            ids.extend(body.instructions().filter_map(|instruction| instruction.id));
        } else {
            let symbols = program.entities.iter().filter_map(|entity| entity.symbol());
            ids.extend(symbols.map(|symbol| LocalId::from(symbol.name.name)));
        }
        let names = ids.into_iter().filter_map(|id| match id {
            LocalId::Name(name) => Some(name.bytes().into_owned()),
            LocalId::Number(_) => None,
        });
        Self { taken: names.collect(), counter: 0 }
    }

    fn next_number(&mut self) -> usize {
        self.counter += 1;
        self.counter
    }
}
