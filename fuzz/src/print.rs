//! Prints a [`Program`] as IR text, in the ways that trip linkers up.

use crate::program::{Header, LineEnd, Module, NAMES, Program, Role};

/// Looks like everything that a linker rewrites or cuts at.
const DECOY: &str = "!0 #0 @s1 %T $s2 } source_filename";

impl Program {
    /// The text of each module.
    pub fn texts(&self) -> Vec<Vec<u8>> {
        let print =
            |number| Printer { program: self, number, module: &self.modules[number] }.text();
        (0..self.modules.len()).map(print).map(String::into_bytes).collect()
    }
}

struct Printer<'a> {
    program: &'a Program,
    number: usize,
    module: &'a Module,
}

/// Where a module's nodes stand among its ids, after one for each name.
const IDENT: usize = NAMES;
const FLAGS: usize = NAMES + 1;

impl Printer<'_> {
    fn text(&self) -> String {
        let style = self.module.style;
        let end = match style.line_end {
            LineEnd::Lf => "\n",
            LineEnd::CrLf => "\r\n",
            LineEnd::Indented => "\n\n \t",
            LineEnd::Space => " ",
        };
        let comment = if style.has_comments {
            format!(" ; \" {DECOY}\n/* \" {DECOY} */")
        } else {
            String::new()
        };
        let symbols = (0..NAMES).flat_map(|name| self.symbol(name));
        let lines: Vec<_> = self
            .types()
            .into_iter()
            .chain(symbols)
            .chain(self.roots())
            .chain(self.metadata())
            .collect();
        let last = if style.has_final_line_end { "\n" } else { "" };
        self.header() + &lines.join(&(comment + end)) + last
    }

    fn header(&self) -> String {
        let module_id = format!("; ModuleID = 'm{}'\n", self.number);
        match self.program.header {
            Header::Full => {
                module_id
                    + "source_filename = \"m\"\ntarget datalayout = \"\"\ntarget triple = \"\"\n"
            }
            Header::OnlyModuleId => module_id,
            Header::None => String::new(),
        }
    }

    fn types(&self) -> Vec<String> {
        let [inner, outer, ..] = self.module.variety;
        vec![
            format!("%T = type {{ i32, [{} x i8] }}", inner % 3),
            format!("%0 = type {{ %T, i{} }}", 8 << (outer % 2)),
            "%\"U\" = type { %T, %0 }".into(),
        ]
    }

    fn id(&self, node: usize) -> String {
        let step =
            if self.module.id_step < 128 { 1 } else { usize::from(self.module.id_step) << 20 };
        format!("!{}", usize::from(self.module.first_id) + node * step)
    }

    fn name(&self, name: usize) -> String {
        match self.module.symbols[name].spelling % 3 {
            0 => format!("s{name}"),
            1 => format!("\"s{name}\""),
            _ => format!("\"\\73{name}\""),
        }
    }

    fn symbol(&self, index: usize) -> Vec<String> {
        let (symbol, shared) = (self.module.symbols[index], self.program.names[index]);
        let (name, node, value) = (self.name(index), self.id(index), symbol.value);
        let linkage = match symbol.role {
            Role::Declared if shared.is_function => return vec![format!("declare i32 @{name}()")],
            Role::Declared => return vec![format!("@{name} = external global i32")],
            Role::Internal => "internal ",
            Role::Private => "private ",
            Role::Linkonce => "linkonce ",
            Role::Weak => "weak ",
            Role::Strong => "",
        };
        let has_comdat = shared.has_comdat && !matches!(symbol.role, Role::Strong | Role::Private);
        let mut lines = Vec::from_iter(has_comdat.then(|| format!("${name} = comdat any")));
        let comdat = match (has_comdat, symbol.spelling < 128) {
            (false, _) => String::new(),
            (true, true) => " comdat".into(),
            (true, false) => format!(" comdat(${name})"),
        };
        if shared.is_function {
            lines.push(format!(
                "define {linkage}i32 @{name}() #{}{comdat} !note {node} {{",
                symbol.spelling % 2
            ));
            // A label and a value that are spelled like types.
            lines.extend(
                ["U: %T = alloca %U", "store %T zeroinitializer, ptr %T"].map(String::from),
            );
            lines.extend(self.sum(
                value,
                self.program.uses(self.number, index).map(|other| self.operand(other)),
            ));
        } else {
            let comma = if has_comdat { "," } else { "" };
            lines.push(format!(
                "@{name} = {linkage}global i32 {value}{comma}{comdat}, !note {node}"
            ));
        }
        lines
    }

    fn operand(&self, name: usize) -> String {
        match self.program.names[name].is_function {
            true => format!("call i32 @{}()", self.name(name)),
            false => format!("load i32, ptr @{}", self.name(name)),
        }
    }

    /// The end of a function that returns `start` plus the `operands`.
    fn sum(&self, start: u8, operands: impl Iterator<Item = String>) -> Vec<String> {
        let mut lines = vec![format!("%0 = add i32 0, {start}")];
        for operand in operands {
            let next = lines.len();
            lines.push(format!("%{next} = {operand}"));
            lines.push(format!("%{} = add i32 %{}, %{next}", next + 1, next - 1));
        }
        lines.extend([
            format!("ret i32 %{}, !note {}", lines.len() - 1, self.id(IDENT)),
            "}".into(),
        ]);
        lines
    }

    /// What keeps every symbol alive: a function that adds them all up, and in the end `main`.
    fn roots(&self) -> Vec<String> {
        let (number, is_last) = (self.number, self.number + 1 == self.program.modules.len());
        let mut lines = vec![format!("define i32 @root{number}() {{ entry:")];
        lines.extend(self.sum(0, (0..NAMES).map(|name| self.operand(name))));
        lines.push(format!("@text{number} = constant [{} x i8] c\"{DECOY}\\\"", DECOY.len() + 1));
        lines.push(format!(
            "@llvm.used = appending global [1 x ptr] [ptr @{}], section \"llvm.metadata\"",
            self.name(0)
        ));
        if is_last {
            lines.extend((0..number).map(|other| format!("declare i32 @root{other}()")));
            lines.push("define i32 @main() { entry:".into());
            lines.extend(self.sum(0, (0..=number).map(|other| format!("call i32 @root{other}()"))));
        }
        lines
    }

    fn metadata(&self) -> Vec<String> {
        let [.., attribute, flag] = self.module.variety;
        let mut bodies: Vec<_> = (0..NAMES)
            .map(|name| format!("!{{i32 {}, i32 {name}, {}}}", self.number, self.id(IDENT)))
            .collect();
        bodies.push(format!("!{{!\"{DECOY} {}\"}}", flag % 2));
        bodies.push("!{i32 1, !\"same\", i32 4}".into());
        bodies.push(format!("!{{i32 7, !\"most\", i32 {flag}}}"));
        bodies.push(format!("!{{i32 6, !\"unique\", !{{{}}}}}", self.id(IDENT)));
        let mut nodes: Vec<_> = bodies
            .iter()
            .enumerate()
            .map(|(node, body)| format!("{} = {body}", self.id(node)))
            .collect();
        if self.module.style.has_nodes_reversed {
            nodes.reverse();
        }
        let flags: Vec<_> = (FLAGS..FLAGS + 3).map(|node| self.id(node)).collect();
        let lists = [
            format!("attributes #0 = {{ \"kind\"=\"{}\" }}", attribute % 3),
            "attributes #1 = { nounwind }".into(),
            format!("!ident = !{{{}}}", self.id(IDENT)),
            format!("!llvm.module.flags = !{{{}}}", flags.join(", ")),
        ];
        lists.into_iter().chain(nodes).collect()
    }
}
