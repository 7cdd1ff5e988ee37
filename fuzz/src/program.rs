//! Valid programs of several modules, with a model of what linking them must give.

use arbitrary::{Arbitrary, Result, Unstructured};

/// Modules draw on so few names that they collide all the time. A symbol uses only later ones.
pub(crate) const NAMES: usize = 8;

/// A program, before it is printed.
#[derive(Clone, Debug)]
pub struct Program {
    pub(crate) modules: Vec<Module>,
    pub(crate) names: [Name; NAMES],
    pub(crate) header: Header,
}

/// What all modules agree on about a name.
#[derive(Arbitrary, Clone, Copy, Debug)]
pub(crate) struct Name {
    pub(crate) is_function: bool,
    pub(crate) has_comdat: bool,
}

#[derive(Arbitrary, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Header {
    Full,
    OnlyModuleId,
    None,
}

#[derive(Arbitrary, Clone, Debug)]
pub(crate) struct Module {
    pub(crate) symbols: [Symbol; NAMES],
    /// Picks the bodies of its types, its attributes and its flags.
    pub(crate) variety: [u8; 4],
    pub(crate) first_id: u16,
    pub(crate) id_step: u8,
    pub(crate) style: Style,
}

#[derive(Arbitrary, Clone, Copy, Debug)]
pub(crate) struct Symbol {
    pub(crate) role: Role,
    pub(crate) value: u8,
    /// A bit for each name whose value a function adds to its own.
    pub(crate) uses: u8,
    pub(crate) spelling: u8,
}

#[derive(Arbitrary, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Declared,
    Internal,
    Private,
    Linkonce,
    Weak,
    Strong,
}

/// Differences that mean nothing.
#[derive(Arbitrary, Clone, Copy, Debug)]
pub(crate) struct Style {
    pub(crate) line_end: LineEnd,
    pub(crate) has_comments: bool,
    pub(crate) has_final_line_end: bool,
    pub(crate) has_nodes_reversed: bool,
}

#[derive(Arbitrary, Clone, Copy, Debug)]
pub(crate) enum LineEnd {
    Lf,
    CrLf,
    Indented,
    Space,
}

impl Role {
    pub(crate) fn is_local(self) -> bool {
        matches!(self, Self::Internal | Self::Private)
    }

    fn is_external_definition(self) -> bool {
        matches!(self, Self::Linkonce | Self::Weak | Self::Strong)
    }
}

impl<'a> Arbitrary<'a> for Program {
    fn arbitrary(dice: &mut Unstructured<'a>) -> Result<Self> {
        let (names, header) = dice.arbitrary()?;
        let count = dice.int_in_range(3..=5)?;
        let mut modules: Vec<Module> =
            (0..count).map(|_| dice.arbitrary()).collect::<Result<_>>()?;
        // Each name is defined somewhere, and strongly at most once.
        for name in 0..NAMES {
            let home = dice.choose_index(count)?;
            for (index, module) in modules.iter_mut().enumerate() {
                let role = &mut module.symbols[name].role;
                if index == home && !role.is_external_definition() {
                    *role = Role::Strong;
                } else if index != home && *role == Role::Strong {
                    *role = Role::Declared;
                }
            }
        }
        Ok(Self { modules, names, header })
    }
}

impl Program {
    /// The program that `bytes` choose. Any bytes will do.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Unstructured::new(bytes).arbitrary().expect("missing bytes count as zeros")
    }

    /// The module whose definition of `name` the linked program must have.
    pub(crate) fn winner(&self, name: usize) -> usize {
        let first = |roles: &[Role]| {
            self.modules.iter().position(|module| roles.contains(&module.symbols[name].role))
        };
        let weak = if self.names[name].has_comdat { None } else { first(&[Role::Weak]) };
        let any = first(&[Role::Weak, Role::Linkonce]);
        first(&[Role::Strong]).or(weak).or(any).expect("each name is defined")
    }

    /// The later names that the symbol `name` of `module` uses.
    pub(crate) fn uses(&self, module: usize, name: usize) -> impl Iterator<Item = usize> {
        let uses =
            if self.names[name].is_function { self.modules[module].symbols[name].uses } else { 0 };
        (name + 1..NAMES).filter(move |other| uses >> other & 1 == 1)
    }

    /// The value of `name`, as `module` sees it.
    fn value(&self, module: usize, name: usize) -> u8 {
        let is_local = self.modules[module].symbols[name].role.is_local();
        let module = if is_local { module } else { self.winner(name) };
        let own = self.modules[module].symbols[name].value;
        self.uses(module, name).fold(own, |sum, other| sum.wrapping_add(self.value(module, other)))
    }

    /// What `main` exits with: the sum of every name, as each module sees it.
    pub fn exit_code(&self) -> u8 {
        let seen =
            (0..self.modules.len()).flat_map(|module| (0..NAMES).map(move |name| (module, name)));
        seen.fold(0, |sum, (module, name)| sum.wrapping_add(self.value(module, name)))
    }
}
