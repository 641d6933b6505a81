#!/usr/bin/env python3
"""Checks Canontra's scope resolution against Python's own `symtable`.

    python_bindings.py target/release/devtools FOLDER...

Two names of a file must share a binding for Canontra exactly when they do for Python. Needs Python
3.13 or later; a file that the running interpreter cannot compile is skipped.

`symtable` gives no positions. So the file is rewritten with a unique marker beside each name, and the
table that holds the marker is the table of that name.
"""

import argparse
import ast
import json
import subprocess
import symtable
import sys
import tokenize
import warnings
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import TypedDict

MARKER = "_marker_"
FILE_SCOPE = "file"


class Binding(TypedDict):
    id: int
    scope: str


class Name(TypedDict):
    """A name as `devtools bindings` prints it."""

    name: str
    offset: int
    end: int
    binding: Binding | None


@dataclass
class Occurrence:
    """A name as Python sees it. Positions only have to sort as the source does."""

    position: tuple[int, int]
    name: str
    marker: str


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("devtools", help="the path of the devtools binary")
    parser.add_argument("folders", nargs="+")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    sys.setrecursionlimit(20_000)

    files = names = skipped = wrong = 0
    command = [options.devtools, "bindings", *options.folders]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as devtools:
        for document in map(json.loads, devtools.stdout or []):
            path = document["path"]
            if not path.endswith((".py", ".pyi")):
                continue
            try:
                with tokenize.open(path) as file:
                    text = file.read()
                compile(text, path, "exec", dont_inherit=True)
            except (SyntaxError, ValueError):
                skipped += 1
                continue
            if "error" in document:
                faults = [f"not parsed: {document['error']}"]
            else:
                found = written_names(text, document["names"])
                faults = list(disagreements(text, found))
                names += len(found)
            files += 1
            wrong += len(faults)
            for fault in faults:
                print(f"{path}:{fault}")
    print(f"{files} files, {names} names, {wrong} wrong; {skipped} files skipped")
    return int(wrong > 0 or files == 0 or devtools.returncode != 0)


def written_names(text: str, names: list[Name]) -> list[Name]:
    """Canontra's names in source order, less those that it reads out of strings."""
    source = text.encode()
    written = (name for name in names if source[name["end"] - 1] not in b"'\"")
    return sorted(written, key=lambda name: name["offset"])


def disagreements(text: str, found: list[Name]) -> Iterator[str]:
    marking = Marking()
    marked = ast.unparse(ast.fix_missing_locations(marking.visit(ast.parse(text))))
    chains = dict(marker_chains([symtable.symtable(marked, "marked", "exec")]))
    expected = sorted(marking.occurrences, key=lambda occurrence: occurrence.position)
    if len(expected) != len(found):
        yield f" Python has {len(expected)} names, and Canontra {len(found)}"
        return

    our_binding: dict[Hashable, Hashable] = {}
    their_binding: dict[Hashable, Hashable] = {}
    for occurrence, name in zip(expected, found, strict=True):
        line, binding = occurrence.position[0], name["binding"]
        if occurrence.name != name["name"]:
            yield f"{line}: Python has {occurrence.name}, and Canontra {name['name']}"
            continue
        scope = defining_scope(occurrence.name, chains[occurrence.marker])
        theirs = (scope, occurrence.name)
        ours: Hashable = (FILE_SCOPE, occurrence.name)
        if binding and binding["scope"] != "Module":
            ours = binding["id"]
        if (
            (scope == FILE_SCOPE) == isinstance(ours, int)
            or our_binding.setdefault(theirs, ours) != ours
            or their_binding.setdefault(ours, theirs) != theirs
        ):
            yield f"{line}: {occurrence.name} resolves differently"


Chain = list[symtable.SymbolTable]


def marker_chains(chain: Chain) -> Iterator[tuple[str, Chain]]:
    """Each marker, with its table and those round it, innermost first."""
    for name in chain[0].get_identifiers():
        if name.startswith(MARKER):
            yield name, chain
    for child in chain[0].get_children():
        yield from marker_chains([child, *chain])


def defining_scope(name: str, chain: Chain) -> int | str:
    """The id of the table that binds a name of the first table in a chain."""
    # Scopes for annotations and type parameters look in the class round them first.
    sees_class = True
    for table in chain[:-1]:
        kind = table.get_type()
        if name in table.get_identifiers() and (sees_class or kind != "class"):
            symbol = table.lookup(name)
            if symbol.is_declared_global():
                break
            if symbol.is_local():
                return table.get_id()
        sees_class = sees_class and kind not in ("function", "class")
    return FILE_SCOPE


class Marking(ast.NodeTransformer):
    """Lists a tree's names, and puts a marker in the scope of each."""

    def __init__(self) -> None:
        self.occurrences: list[Occurrence] = []
        self.markers = 0
        self.class_name = ""
        self.statement_marker = ""
        self.in_pattern = False

    def new_marker(self) -> str:
        self.markers += 1
        return f"{MARKER}{self.markers}"

    def note(self, name: str | None, position: tuple[int, int], marker: str = "") -> None:
        if name is None:
            return
        if self.class_name and name.startswith("__") and not name.endswith("__"):
            name = f"_{self.class_name}{name}"
        self.occurrences.append(Occurrence(position, name, marker or self.statement_marker))

    def visit(self, node: ast.AST) -> ast.AST:
        match node:
            case ast.stmt():
                return self.statement(node)
            case ast.expr():
                return self.expression(node)
            case ast.arguments():
                marker = self.new_marker()
                every = [*node.posonlyargs, *node.args, *node.kwonlyargs]
                for argument in filter(None, [*every, node.vararg, node.kwarg]):
                    self.note(argument.arg, start(argument), marker)
                self.generic_visit(node)
                node.kwonlyargs.append(ast.arg(marker))
                node.kw_defaults.append(None)
                return node
            case ast.alias() if node.name != "*":
                self.note(node.asname or node.name.partition(".")[0], start(node))
            case ast.ExceptHandler(type=ast.expr() as caught):
                self.note(node.name, end(caught))
            case ast.MatchAs(name=name) | ast.MatchStar(name=name) | ast.MatchMapping(rest=name):
                self.note(name, end(node))
        outer, self.in_pattern = self.in_pattern, isinstance(node, ast.pattern)
        self.generic_visit(node)
        self.in_pattern = outer
        return node

    def statement(self, node: ast.stmt) -> ast.stmt:
        """Wraps a statement in an `if` whose test marks the names that allow no marker beside them."""
        outer, self.statement_marker = self.statement_marker, self.new_marker()
        test: list[ast.expr] = [ast.Name(self.statement_marker)]
        match node:
            case ast.ImportFrom(module="__future__"):
                # With postponed annotations, `symtable` would not look into them.
                node.module = "future"
                self.generic_visit(node)
            case ast.Global(names=names) | ast.Nonlocal(names=names):
                for name in names:
                    self.note(name, start(node))
            case ast.AugAssign(target=ast.Name() as target):
                self.note(target.id, start(target))
                node.value = self.expression(node.value)
            case ast.AnnAssign(target=ast.Name() as target):
                self.note(target.id, start(target))
                test += [self.expression(part) for part in (node.annotation, node.value) if part]
                if node.simple or node.value:
                    node.annotation, node.value = ast.Constant(0), ast.Constant(0)
                else:
                    node = ast.Expr(target)
            case ast.AnnAssign():
                test.append(self.expression(node.annotation))
                node.annotation = ast.Constant(0)
                self.generic_visit(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.TypeAlias():
                self.definition(node)
            case _:
                self.generic_visit(node)
        self.statement_marker = outer
        return ast.If(ast.Tuple(test), [node])

    def definition(
        self,
        node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.TypeAlias,
    ) -> None:
        name = node.name
        self.note(name if isinstance(name, str) else name.id, start(node))
        marker = self.new_marker()
        for parameter in node.type_params:
            assert isinstance(parameter, ast.TypeVar | ast.ParamSpec | ast.TypeVarTuple)
            self.note(parameter.name, start(parameter), marker)
            self.generic_visit(parameter)
        parameters, node.type_params = node.type_params, []
        if isinstance(node, ast.TypeAlias):
            node.value = self.expression(node.value)
        elif isinstance(node, ast.ClassDef):
            body, node.body = node.body, []
            self.generic_visit(node)
            outer, self.class_name = self.class_name, node.name.lstrip("_")
            node.body = [self.statement(statement) for statement in body]
            self.class_name = outer
        else:
            self.generic_visit(node)
        if parameters:
            node.type_params = [ast.TypeVar(marker), *parameters]

    def expression(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.Name):
            if self.in_pattern:
                self.note(node.id, start(node))
                return node
            marker = self.new_marker()
            self.note(node.id, start(node), marker)
            return ast.Tuple([node, ast.Name(marker)])
        if isinstance(node, ast.NamedExpr):
            marker = self.new_marker()
            self.note(node.target.id, start(node.target), marker)
            node.value = ast.Tuple([self.expression(node.value), ast.Name(marker)])
            return node
        self.generic_visit(node)
        # The compiler inlines every comprehension but a generator, and its table is then gone.
        if isinstance(node, ast.ListComp | ast.SetComp):
            return ast.GeneratorExp(node.elt, node.generators)
        if isinstance(node, ast.DictComp):
            return ast.GeneratorExp(ast.Tuple([node.key, node.value]), node.generators)
        # A template would be printed from its source text, without the markers.
        if type(node).__name__ in (
            "JoinedStr",
            "FormattedValue",
            "TemplateStr",
            "Interpolation",
        ):
            return ast.Tuple([part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)])
        return node


def start(
    node: ast.stmt | ast.expr | ast.arg | ast.alias | ast.type_param,
) -> tuple[int, int]:
    return node.lineno, node.col_offset


def end(node: ast.expr | ast.pattern) -> tuple[int, int]:
    return node.end_lineno or 0, node.end_col_offset or 0


if __name__ == "__main__":
    sys.exit(main())
