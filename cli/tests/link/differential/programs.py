"""Random programs of several modules, which print a hash of the definitions that prevail."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass

from tools import LAYOUT, NAME

TOKEN = re.compile(rf'[@%$]{NAME}|[!#][-\w$.]+|[c!]?"[^"]*"|[-\w$.]+:?|\S', re.ASCII)
SYMBOLS = ["f", "g", "h", "f.1", "g.2", '"a b"', "type", "define", '"7"', "k$x", "-m", '"q;!0"']
LOCAL_ONLY = ["f.m1", "g.m2", "f.m1.m1", "anon.0.m2", ".str", ".str.1"]
TYPES = ["T", "U", "T.0", "T.m2", "v1", "entry", '"s t"', "anon.0.m2", "p"]
LOCAL = ["private", "internal"]
LINKAGES = ["", "weak", "weak_odr", "linkonce", "linkonce_odr", "available_externally", *LOCAL]
DISPENSABLE = re.compile("private|internal|linkonce|available_externally")
ATTRIBUTES = ["nounwind", "noinline", "cold", '"k"="#0 !1"', '"k2"="}"', "uwtable", "minsize"]
COMMENTS = ['; "open', "; !0 = !{}", "; } @f %T #0", "; define void @x() {", ";", "; /*"]
BLOCK_COMMENTS = ['/* " */', "/* ; */", "/* }\n!0 = !{} */", "/**/", "/*\n}\n*/"]
INTEGER = '!DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)'
FLAGS = [(1, "same"), (2, "warn"), (5, "app"), (6, "uniq"), (7, "max"), (8, "min")]


@dataclass
class Symbol:
    name: str
    rank: int
    function: bool
    linkage: str
    defined: bool
    comdat: str = ""
    # This is "alias" or "ifunc" if the symbol leads to a body with another name.
    indirect: str = ""


class Generator:
    """One program. Every definition yields a number of its own, and main prints their hash.

    A `prunable` program also has dead code, and more ways for one global to keep another alive.
    """

    def __init__(self, seed: int, prunable: bool = False) -> None:
        self.rng = rng = random.Random(seed)
        self.count = rng.randint(2, 5)
        self.serial = 100
        self.names = rng.sample(SYMBOLS, rng.randint(2, 8))
        self.is_function = {name: rng.random() < 0.55 for name in self.names}
        self.comdats = {n: rng.choice(["any"] * 30 + ["nodeduplicate"]) for n in self.names}
        self.group = {n: rng.choice([n, n, self.names[0], "", "", ""]) for n in self.names}
        self.strong: set[str] = set()
        self.provided: set[str] = set()
        self.headers = rng.choice(["full", "full", "id", "source", "none", "mixed"])
        self.odd = rng.choice([0, 0, 0.03, 0.3])
        self.shuffled = rng.random() < 0.3
        self.lists = rng.random() < 0.7
        self.debug = rng.random() < 0.3
        self.prunable = prunable
        # These are the numbers of the definitions that a link keeps even if nothing uses them.
        self.indispensable: set[int] = set()
        # These are the names that some module defines as linkonce.
        self.linkonce: set[str] = set()
        # These are linkonce definitions that nothing uses, and that no other one competes with.
        self.spares: set[str] = set()
        self.main = self.count - 1
        self.coverage = 1.0
        if prunable:
            self.debug = self.chance(0.5)
            # `--only-needed` keeps little unless the first module has main.
            self.main = 0 if self.chance(0.8) else rng.randrange(self.count)
            self.coverage = rng.choice([0.2, 0.5, 0.8])

    def modules(self) -> list[str]:
        return [Module(self, index).text() for index in range(self.count)]

    def extra(self, p: float) -> bool:
        """Whether to add something that only a prunable program has."""
        return self.prunable and self.chance(p)

    def covered(self) -> bool:
        """Whether to make a use that leads from main to a definition."""
        return not self.prunable or self.chance(self.coverage)

    def chance(self, p: float) -> bool:
        return self.rng.random() < p

    def number(self) -> int:
        self.serial += 1
        return self.serial

    def symbols(self, last: bool) -> list[Symbol]:
        rng, found = self.rng, []
        for rank, name in enumerate(self.names):
            function = self.is_function[name]
            if last and name not in self.provided:
                found.append(Symbol(name, rank, function, "weak", True))
            elif self.chance(0.25):
                continue
            elif self.chance(0.25):
                found.append(Symbol(name, rank, function, rng.choice(["", "extern_weak"]), False))
            else:
                linkage = rng.choice(LINKAGES + ([] if function else ["common"]))
                if linkage == "" and name in self.strong and self.chance(0.97):
                    linkage = "weak"
                symbol = Symbol(name, rank, function, linkage, True)
                if linkage in LOCAL:
                    symbol.function = self.chance(0.5)
                elif linkage not in ("common", "available_externally"):
                    symbol.comdat = self.group[name] if self.chance(0.8) else ""
                if linkage == "":
                    self.strong.add(name)
                if linkage in ("", "weak", "weak_odr", "common") and not symbol.comdat:
                    self.provided.add(name)
                if linkage not in ("common", "available_externally") and self.extra(0.12):
                    symbol.indirect = rng.choice(["alias", "ifunc" if symbol.function else "alias"])
                found.append(symbol)
        keys = sorted({s.comdat for s in found if s.comdat})
        for name in rng.sample(LOCAL_ONLY, rng.randint(0, 2)):
            symbol = Symbol(name, rng.randint(0, 8), self.chance(0.5), rng.choice(LOCAL), True)
            if symbol.linkage == "internal" and self.chance(0.3):
                symbol.comdat = rng.choice([name, *keys])
            found.append(symbol)
        return found

    def types(self) -> tuple[list[str], list[str], list[str]]:
        rng, sized, lines = self.rng, list[str](), list[str]()
        names = rng.sample(TYPES, rng.randint(0, 4))
        numbered = [str(i) for i in range(rng.choice([0, 0, 1, 3]))]
        for name in numbered + names:
            if name in names and self.chance(0.15):
                lines.append(f"%{name} = type opaque")
                continue
            pool = ["i8", "i32", "i64", "ptr", "[3 x i16]", *sized, *(f"[2 x {t}]" for t in sized)]
            body = ", ".join(["i32", *rng.choices(pool, k=rng.randint(0, 2))])
            lines.append(
                f"%{name} = type " + rng.choice(["{ B }", "{ B }", "<{ B }>"]).replace("B", body)
            )
            sized.append(f"%{name}")
        return sized, lines[: len(numbered)], lines[len(numbered) :]

    def body(self, own: int, uses: list[Symbol], sized: list[str], tag: Callable[[], str]) -> str:
        """Values are named like types, or numbered like them."""
        rng, out = self.rng, list[str]()
        numbered = self.chance(0.5)
        spare = ["T", "U", "T.0", "T.m2", '"s t"', "p"]
        made = 0

        def emit(text: str) -> str:
            nonlocal made
            made += 1
            name = f"%{made}" if numbered else f"%{spare.pop() if spare else f'v{made}'}"
            out.append(f"  {name} = {text}{tag()}")
            return name

        total = emit(f"add i32 0, {own}")
        for use in uses:
            call = f"call i32 @{use.name}()" + rng.choice(["", " #0"])
            value = emit(call if use.function else f"load i32, ptr @{use.name}")
            total = emit(f"add i32 {emit(f'mul i32 {total}, 31')}, {value}")
        for ty in rng.sample(sized, min(len(sized), rng.randint(0, 2))):
            slot = emit(f"alloca {ty}, align 8")
            out.append(f"  store {ty} zeroinitializer, ptr {slot}, align 1{tag()}")
            whole = emit(f"load {ty}, ptr {slot}, align 1")
            whole = emit(f"insertvalue {ty} {whole}, i32 {total}, 0")
            whole = emit(f"select i1 true, {ty} {whole}, {ty} undef")
            whole = emit(f"freeze {ty} {whole}")
            total = emit(f"extractvalue {ty} {whole}, 0")
            size = emit(f"ptrtoint ptr {emit(f'getelementptr {ty}, ptr null, i32 1')} to i32")
            total = emit(f"add i32 {total}, {size}")
        head = [] if numbered else ["entry:"]
        return "\n".join([*head, *out, f"  ret i32 {total}{tag()}"])

    def header(self, index: int) -> str:
        kind = self.headers
        if kind == "mixed":
            kind = self.rng.choice(["full", "id", "source", "none"])
        name, source = f"; ModuleID = 'm{index}'\n", f'source_filename = "m{index}.c"\n'
        target = f'target datalayout = "{LAYOUT}"\ntarget triple = "x86_64-pc-linux-gnu"\n'
        return {"full": name + source + target, "id": name, "source": source, "none": ""}[kind]

    def lay_out(self, entities: list[str]) -> str:
        text = "\n".join(entities) + "\n"
        if not self.odd:
            return text
        rng, out, end = self.rng, list[str](), 0
        for match in TOKEN.finditer(text):
            gap, token, end = text[end : match.start()], match.group(), match.end()
            if self.chance(self.odd):
                gaps = [" ", "\n", "\t", "\r\n", "\n\n  ", f" {rng.choice(COMMENTS)}\n"]
                gaps.append(f" {rng.choice(BLOCK_COMMENTS)} ")
                tight = bool(out) and (out[-1][-1] in ",=(){}[]" or token in ",=(){}[]")
                gap = "" if tight and self.chance(0.5) else rng.choice(gaps)
                if token[0] in "@%$" and token[1] != '"' and not token[1].isdigit():
                    token = f'{token[0]}"\\{ord(token[1]):02x}{token[2:]}"'
                elif token[0] in "!#@" and token[1:].isdigit():
                    token = token[0] + rng.choice(["0", " " if token[0] == "!" else ""]) + token[1:]
            out.append(gap + token)
        return "".join(out) + "\n"


class Module:
    """The text of one module, as it is put together."""

    def __init__(self, program: Generator, index: int) -> None:
        self.program, self.rng, self.index = program, program.rng, index
        self.symbols = program.symbols(index == program.count - 1)
        # Entities with a number for a name are `ordered`, since LLVM reads them in no other order.
        self.sized, self.ordered, self.lines = program.types()
        size = 200 if program.prunable else 60
        dense = program.chance(0.6)
        self.ids = list(range(size)) if dense else [0, *self.rng.sample(range(1, 5000), size - 1)]
        self.nodes: list[str] = []
        self.notes: list[str] = []
        self.lists: list[str] = []
        self.flags: list[str] = []
        self.groups = [0]
        self.unit = self.file = self.signature = ""
        self.variables: dict[str, str] = {}

    def text(self) -> str:
        program, rng = self.program, self.rng
        self.add_notes()
        self.add_lists()
        if program.debug and program.chance(0.8):
            self.add_unit()
        if self.flags:
            self.lists.append(f"!llvm.module.flags = !{{{', '.join(self.flags)}}}")
        self.groups += rng.sample(range(1, 9), rng.randint(0, 2))
        self.add_symbols()
        self.add_probe()
        if program.chance(0.4):
            self.add_constructor("ctors", "init")
        if program.extra(0.15):
            self.add_constructor("dtors", "fini")
        if program.extra(0.3):
            self.add_spare()
        self.add_used()
        if self.index == program.main:
            self.add_main()
        entities = self.entities()
        return program.header(self.index) + program.lay_out(entities)

    def node(self, text: str) -> str:
        name = f"!{self.ids[len(self.nodes)]}"
        self.nodes.append(f"{name} = {text.replace('SELF', name)}")
        return name

    def address(self) -> str:
        return f"ptr @{self.rng.choice(self.symbols).name}" if self.symbols else "ptr null"

    def add_notes(self) -> None:
        """Makes the nodes that attachments and named lists choose from."""
        rng, notes = self.rng, self.notes
        notes.append(self.node(f'!{{!"m{self.index} !0 @f"}}'))
        for _ in range(rng.randint(0, 4)):
            parts = ['!"x"', "i32 1", "null", "!{}", *notes, f"!{{{notes[-1]}}}"]
            parts += [f"{t} zeroinitializer" for t in self.sized]
            text = ", ".join(rng.choices(parts, k=rng.randint(0, 3)))
            forms = [f"!{{{text}}}"] * 3 + [f"distinct !{{SELF, {notes[0]}}}"]
            notes.append(self.node(rng.choice(forms)))
        while len(notes) < 8 and self.program.extra(0.5):
            operands = rng.choice(
                [f'{self.address()}, !"kernel"', f"{notes[-1]}, {self.address()}"]
            )
            notes.append(self.node(rng.choice(["", "", "distinct "]) + f"!{{{operands}}}"))

    def add_lists(self) -> None:
        rng, wanted = self.rng, self.program.lists
        for name in rng.sample(["llvm.ident2", "my.list", "a-b"], rng.randint(0, 2) * wanted):
            operands = ", ".join(rng.choices(self.notes, k=rng.randint(0, 3)))
            self.lists.append(f"!{name} = !{{{operands}}}")
        for behaviour, key in rng.sample(FLAGS, rng.randint(0, 4) * wanted):
            value = f"i32 {rng.randint(0, 3) if behaviour > 1 or self.program.chance(0.02) else 1}"
            if behaviour in (5, 6):
                value = self.node("!{" + ", ".join(f'!"{c}"' for c in rng.sample("abc", 2)) + "}")
            self.flags.append(self.node(f'!{{i32 {behaviour}, !"{key}", {value}}}'))

    def add_unit(self) -> None:
        self.file = self.node(f'!DIFile(filename: "m{self.index}.c", directory: "/")')
        for s in self.symbols:
            if s.defined and not s.function and not s.indirect and self.program.extra(0.7):
                self.variables[s.name] = self.describe_variable()
        fields = f"language: DW_LANG_C99, file: {self.file}, emissionKind: FullDebug"
        if self.variables:
            fields += f", globals: !{{{', '.join(self.variables.values())}}}"
        self.unit = self.node(f"distinct !DICompileUnit({fields})")
        self.signature = self.node("!DISubroutineType(types: !{})")
        self.flags.append(self.node('!{i32 2, !"Debug Info Version", i32 3}'))
        self.lists.append(f"!llvm.dbg.cu = !{{{self.unit}}}")

    def template(self) -> str:
        """Now and then gives the field by which C++ names a global in debug info."""
        if not self.program.extra(0.15):
            return ""
        fields = f"type: {self.node(INTEGER)}, value: {self.address()}"
        parameter = self.node(f"!DITemplateValueParameter({fields})")
        return f", templateParams: !{{{parameter}}}"

    def describe_variable(self) -> str:
        kind = self.node(INTEGER)
        fields = f'name: "v{self.program.number()}", file: {self.file}, type: {kind}'
        variable = self.node(f"distinct !DIGlobalVariable({fields}{self.template()})")
        return self.node(f"!DIGlobalVariableExpression(var: {variable}, expr: !DIExpression())")

    def add_function(self, head: str, comdat: str, uses: list[Symbol]) -> None:
        program, rng = self.program, self.rng
        own = program.number()
        if not DISPENSABLE.match(head):
            program.indispensable.add(own)
        scope = place = ""
        if self.unit:
            fields = f'name: "n{own}", file: {self.file}, line: {own}, type: {self.signature}'
            fields += f", spFlags: DISPFlagDefinition, unit: {self.unit}{self.template()}"
            scope = self.node(f"distinct !DISubprogram({fields})")
            place = ", !dbg " + self.node(f"!DILocation(line: {own}, scope: {scope})")

        def tag() -> str:
            # Frequent notes would name every global, and leave nothing to prune.
            noted = program.chance(0.04 if program.prunable else 0.15)
            return place + (f", !note {rng.choice(self.notes)}" if noted else "")

        tail = f"#{rng.choice(self.groups)} {comdat}" + (f" !dbg {scope}" if scope else "")
        if program.extra(0.1):
            tail += f" !note {rng.choice(self.notes)}"
        body = program.body(own, uses, self.sized, tag)
        self.lines.append(f"define {head}() {tail} {{\n{body}\n}}")

    def add_variable(self, s: Symbol, linkage: str, comdat: str) -> None:
        program, rng = self.program, self.rng
        alone, spelled, paired = numbers = [program.number() for _ in range(3)]
        if not DISPENSABLE.match(linkage):
            program.indispensable.update(numbers)
        values = [f"i32 {alone}", f'[8 x i8] c"{spelled}@f;!0"']
        values.append(f"{{ i32, ptr }} {{ i32 {paired}, {self.address()} }}")
        if s.linkage == "common":
            values = [f"{t} zeroinitializer" for t in ["i32", "[4 x i32]", *self.sized]]
        tail = (f", {comdat}" if comdat else "") + f", align {rng.choice([4, 8, 16])}"
        tail += f", !note {rng.choice(self.notes)}" if program.chance(0.2) else ""
        tail += f", !dbg {self.variables[s.name]}" if s.name in self.variables else ""
        self.lines.append(f"@{s.name} = {linkage} global {rng.choice(values)}{tail}")

    def add_indirect(self, s: Symbol, linkage: str, comdat: str) -> None:
        """Defines `s` by way of a local body, so that it competes with other modules' symbols."""
        body = Symbol(f"body{len(self.lines)}", s.rank, s.function, "internal", True)
        self.add_definition(body, "internal", f"comdat(${s.comdat})" if comdat else "")
        target = body.name
        if s.indirect == "ifunc":
            target = f"resolve{self.program.number()}"
            self.lines.append(f"define internal ptr @{target}() {{\n  ret ptr @{body.name}\n}}")
        ty = "i32 ()" if s.function else "i32"
        self.lines.append(f"@{s.name} = {linkage} {s.indirect} {ty}, ptr @{target}")

    def add_definition(self, s: Symbol, linkage: str, comdat: str) -> None:
        if s.linkage.startswith("linkonce"):
            self.program.linkonce.add(f"@{s.name}")
        if s.indirect:
            self.add_indirect(s, linkage, comdat)
        elif not s.function:
            self.add_variable(s, linkage, comdat)
        elif s.linkage == "available_externally":
            self.add_function(f"{linkage} i32 @{s.name}", "", [])
        else:
            uses = [u for u in self.symbols if u.rank < s.rank and self.program.chance(0.3)]
            self.add_function(f"{linkage} i32 @{s.name}", comdat, uses)

    def add_symbols(self) -> None:
        program, rng = self.program, self.rng
        named = list(self.symbols)
        for i in range(rng.choice([0, 0, 1, 2])):
            self.ordered.append(f"@{i} = private constant i32 {program.number()}")
            self.symbols.append(Symbol(str(i), -1, False, "private", True))
        for key in sorted({s.comdat for s in named if s.comdat}):
            self.lines.append(f"${key} = comdat {program.comdats.get(key, 'any')}")
        aliases: list[Symbol] = []
        for s in named:
            first = program.serial + 1
            seen = rng.choice(["", "", "hidden", "protected", "dso_local"])
            if s.defined:
                linkage = s.linkage if s.linkage in LOCAL else f"{s.linkage} {seen}"
                comdat = "comdat" if s.comdat == s.name else f"comdat(${s.comdat})"
                self.add_definition(s, linkage, comdat if s.comdat else "")
            elif s.function:
                self.lines.append(f"declare {s.linkage} i32 @{s.name}()")
            else:
                self.lines.append(f"@{s.name} = {s.linkage or 'external'} global i32")
            # LLVM allows no alias of a weak alias.
            targets = LOCAL if s.indirect else ["", "weak", *LOCAL]
            if not s.defined or s.linkage not in targets or s.indirect == "ifunc":
                continue
            if program.extra(0.1) if s.comdat else program.chance(0.15):
                alias = Symbol(f"al{len(aliases)}.{int(s.function)}", 99, s.function, "", True)
                ty, linkage = "i32 ()" if s.function else "i32", rng.choice(["weak", "internal"])
                self.lines.append(f"@{alias.name} = {linkage} alias {ty}, ptr @{s.name}")
                aliases.append(alias)
                # If the target loses, it stays as a local copy only while the alias does.
                program.indispensable -= set(range(first, program.serial + 1))
        self.symbols += aliases

    def add_probe(self) -> None:
        """Defines the function by which main reaches this module's symbols."""
        uses = [s for s in self.symbols if self.program.covered()]
        self.add_function(f"i32 @probe{self.index}", "", uses)
        # LLVM does not print a type that only an attachment names.
        fields = ", ".join(self.sized)
        self.lines.append(f"@types{self.index} = global {{ {fields} }} zeroinitializer")
        self.lines.append("declare i32 @printf(ptr, ...)")
        self.lines.append('@format = private constant [4 x i8] c"%u\\0A\\00"')

    def add_spare(self) -> None:
        name = f"@spare{self.index}"
        self.program.spares.add(name)
        self.add_function(f"{self.rng.choice(['linkonce', 'linkonce_odr'])} i32 {name}", "", [])

    def add_constructor(self, array: str, name: str) -> None:
        rng = self.rng
        body = show(str(self.program.number()))
        if self.program.extra(0.3):
            body += f"\n  store {self.address()}, ptr @{name}.slot"
            self.lines.append(f"@{name}.slot = internal global ptr null")
        self.lines.append(f"define internal void @{name}() {{\n{body}\n  ret void\n}}")
        keys = ["null", "null", *(f"@{s.name}" for s in self.symbols if s.comdat == s.name)]
        entry = "{ i32, ptr, ptr }"
        item = f"{entry} {{ i32 {rng.choice([1, 65535])}, ptr @{name}, ptr {rng.choice(keys)} }}"
        self.lines.append(f"@llvm.global_{array} = appending global [1 x {entry}] [{item}]")

    def add_used(self) -> None:
        # LLVM allows no ifunc in these arrays.
        named = [s for s in self.symbols if s.defined and s.indirect != "ifunc"]
        named = [s for s in named if not s.name.isdigit()]
        if kept := [f"ptr @{s.name}" for s in named if self.program.chance(0.1)]:
            array = f'[{len(kept)} x ptr] [{", ".join(kept)}], section "llvm.metadata"'
            name = self.rng.choice(["used", "compiler.used"])
            self.lines.append(f"@llvm.{name} = appending global {array}")

    def add_main(self) -> None:
        called = [i for i in range(self.program.count) if not self.program.extra(0.2)]
        self.lines += [f"declare i32 @probe{i}()" for i in called if i != self.index]
        calls = [f"  %r{i} = call i32 @probe{i}()\n{show(f'%r{i}')}" for i in called]
        self.lines.append("define i32 @main() {\n" + "\n".join(calls) + "\n  ret i32 0\n}")

    def entities(self) -> list[str]:
        rng = self.rng
        tail = [
            f"attributes #{g} = {{ {' '.join(rng.sample(ATTRIBUTES, 2))} }}" for g in self.groups
        ]
        types = [line for line in self.ordered + self.lines if line[0] == "%"]
        numbered = [line for line in self.ordered if line[0] != "%"]
        rest = [line for line in self.lines if line[0] != "%"] + tail + self.lists + self.nodes
        if self.program.shuffled:
            rng.shuffle(rest)
        return types + numbered + rest


def show(value: str) -> str:
    return f"  call i32 (ptr, ...) @printf(ptr @format, i32 {value})"
