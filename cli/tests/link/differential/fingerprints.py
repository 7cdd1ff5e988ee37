"""Describes a module that LLVM has printed, in ways that ignore order and local names."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from tools import NAME

ENTITY = re.compile(r"^define .*?^}$|^[^\s;].*?$", re.MULTILINE | re.DOTALL)
GLOBAL = re.compile(rf'(@{NAME})|"[^"]*"', re.ASCII)
LINKAGE = r"private|internal|weak_odr|weak|linkonce_odr|linkonce|common|appending|available_\w+"


@dataclass
class Definition:
    name: str
    # This is "function", "variable", "alias" or "ifunc".
    kind: str
    linkage: str
    visibility: str
    comdat: str
    text: str

    @property
    def is_local(self) -> bool:
        return self.linkage in ("private", "internal")

    def uses(self) -> list[str]:
        return [name for name in GLOBAL.findall(self.text) if name and name != self.name]

    def number(self) -> int:
        """The number that the generator gave it, which no renaming changes, or else 0."""
        number = re.search(r'(?:add i32 0, |i32 |c")(\d{3,4})\b', self.text)
        return int(number[1]) if number else 0


def definitions(text: str) -> dict[str, Definition]:
    found = {}
    for entity in ENTITY.findall(text):
        head = re.match(rf"define ([^@]*)(@{NAME})(.*)|(@{NAME}) = (?!extern)(.*)", entity)
        if not head:
            continue
        name, words = head[2] or head[4], head[5] or head[1]
        words = words.partition("@")[0]
        linkage = re.match(LINKAGE, words)
        visibility = re.search(r"\b(hidden|protected) ", words)
        indirect = re.search(r"\b(alias|ifunc) ", words)
        comdat = re.search(rf" comdat\b(?:\(\$({NAME})\))?", head[0])
        found[name] = Definition(
            name=name,
            kind="function" if head[2] else indirect[1] if indirect else "variable",
            linkage=linkage[0] if linkage else "external",
            visibility=visibility[1] if visibility else "default",
            comdat=(comdat[1] or name[1:]) if comdat else "",
            text=entity,
        )
    return found


def externals(found: dict[str, Definition]) -> dict[str, str]:
    """An empty array means the same as none, so arrays are left to the fingerprints."""
    named = [it for it in found.values() if not it.is_local and it.linkage != "appending"]
    return {it.name: f"{it.linkage} {it.visibility} {it.kind}" for it in named}


def census(found: Iterable[Definition]) -> Counter[tuple[str, int]]:
    return Counter((it.kind, it.number()) for it in found if it.linkage != "appending")


def without_comdats(text: str) -> str:
    return re.sub(rf",? comdat\b(?:\(\${NAME}\))?", "", text)


def without_types_in_nodes(text: str) -> str:
    """LLVM does not print a type that only an attachment names, as pruning can leave one."""
    value = re.compile(rf"%{NAME} zeroinitializer")
    return re.sub(r"(?m)^!.*", lambda line: value.sub("i8 0", line[0]), text)


def differing(want: Mapping[str, object], got: Mapping[str, object]) -> str:
    names = sorted(name for name in want.keys() | got.keys() if want.get(name) != got.get(name))
    return "; ".join(f"{name} is {got.get(name)}, not {want.get(name)}" for name in names)


def fingerprints(text: str) -> dict[str, object]:
    """A hash of each external definition and named list of a module that is `normalized`."""
    bodies: dict[str, str] = {}
    anonymous = set()
    for entity in ENTITY.findall(text):
        match = re.search(rf"[@%$#!]{NAME}", entity, re.ASCII)
        if match and not entity.startswith(("declare", "source_filename", "target", "$")):
            entity = entity.replace(match[0], "", 1)
            hints = (
                r"\b(?:dso_local|hidden|protected|local_unnamed_addr) |(?<=comdat)\([^)]*\)|^;.*"
            )
            bodies[match[0]] = re.sub(hints, "", entity, flags=re.MULTILINE)
            if match[0][1].isdigit() or re.match("(define| =) (private|internal|type) ", entity):
                anonymous.add(match[0])
    token = re.compile(rf'[@%!#]{NAME}|"[^"]*"', re.ASCII)
    edges = {n: [t for t in token.findall(b) if t in anonymous] for n, b in bodies.items()}
    shapes = {
        n: hash(token.sub(lambda m: "?" if m[0] in anonymous else m[0], b))
        for n, b in bodies.items()
    }
    prints = shapes
    for _ in range(8):
        prints = {n: hash((shapes[n], *(prints[t] for t in edges[n]))) for n in shapes}
    found: dict[str, object] = {}
    for name in bodies.keys() - anonymous:
        if name[0] == "!" and edges[name]:
            found[name] = sorted({prints[t] for t in edges[name]})
        elif name[0] == "@" and not bodies[name].startswith(
            (" = extern", " = appending global [0 x")
        ):
            found[name] = prints[name]
    return found
