//! Types: annotations and aliases, as the type contract reads them.
//!
//! A type is lowered as any expression. Once the file's names are known, some of its nodes get kinds
//! that say what they mean, so the tree loses nothing and `Optional[T]` still meets `T | None` in F_T.

use canontra_ir::{Builder, Draft, Kind, Marks, Text};
use ruff_python_ast::Expr;
use ruff_text_size::Ranged;

use crate::kinds::*;
use crate::lower::Lowerer;
use crate::order::is_type_syntax;
use crate::origins::{Imported, is_builtin_class};

/// A longer string is not read as a type, which keeps its syntax tree shallow.
const LONGEST_QUOTED_TYPE: usize = 2000;

impl<'a> Lowerer<'a> {
    /// Lowers an annotation that the program can read back.
    pub fn annotation(&mut self, kind: Kind, annotation: &'a Expr) -> Draft {
        let were_seen = self.names_are_seen;
        self.names_are_seen |= self.annotations_are_text;
        let start = self.tree.start();
        let node = self.expression(annotation);
        self.names_are_seen = were_seen;
        if self.tree.kind(node) != NAME {
            self.types.push(node);
        }
        self.wrap(start, kind, annotation.range())
    }

    pub fn settle_types(&mut self) {
        for variable in std::mem::take(&mut self.variables) {
            self.settle_alias(variable);
        }
        while let Some(node) = self.types.pop() {
            match self.tree.kind(node) {
                BINARY if is_type_syntax(self.tree, node) => {
                    self.tree.set_kind(node, UNION);
                    self.types.extend(self.tree.children(node));
                }
                TUPLE | LIST | STARRED => self.types.extend(self.tree.children(node)),
                SUBSCRIPT => self.settle_subscript(node),
                STRING => self.settle_quoted(node),
                _ => {}
            }
        }
    }

    fn settle_subscript(&mut self, node: Draft) {
        let Some((head, index)) = pair(self.tree, node) else { return };
        let is_tuple = self.tree.kind(index) == TUPLE;
        let standard = self.typing_name(head);
        // The arguments of these two are values, also when they come from a module of shims.
        let name = standard.unwrap_or(self.tree.bytes(head));
        match (name, standard.is_some()) {
            (b"Literal", true) if is_tuple => self.tree.set_kind(index, LITERAL_MEMBERS),
            (b"Literal", _) => {}
            (b"Annotated", _) => self.types.extend(self.tree.first_child(index).filter(|_| is_tuple)),
            (b"Optional", true) if !is_tuple => {
                self.tree.set_kind(node, OPTIONAL);
                self.tree.mark(head, Marks::INTERNAL);
                self.types.push(index);
            }
            (b"Union", true) => {
                self.tree.set_kind(node, NAMED_UNION);
                self.tree.mark(head, Marks::INTERNAL);
                if is_tuple {
                    self.tree.set_kind(index, UNION_MEMBERS);
                    self.types.extend(self.tree.children(index));
                } else {
                    self.types.push(index);
                }
            }
            _ => self.types.push(index),
        }
    }

    /// Gives a string that spells a type that type as a child. The string stays, as the program sees it.
    fn settle_quoted(&mut self, node: Draft) {
        let spelling = self.tree.bytes(node);
        if spelling.len() > LONGEST_QUOTED_TYPE {
            return;
        }
        let source = format!("({}\n)", String::from_utf8_lossy(spelling));
        let Ok(parsed) = ruff_python_parser::parse_expression(&source) else { return };
        let span = self.tree.span(node);
        let mut inner = Lowerer::new(&source, &[], self.file_kind, self.tree);
        inner.fixed_span = Some(span);
        inner.names_are_seen = true;
        let spelled = inner.expression(parsed.expr());
        self.tree.pop();
        if !self.is_type(spelled) {
            return;
        }
        let string = self.tree.leaf(STRING, span);
        self.tree.pop();
        self.tree.set_text(string, self.tree.text(node));
        self.tree.mark(string, Marks::INTERNAL);
        self.tree.set_kind(node, QUOTED_TYPE);
        self.tree.set_text(node, Text::EMPTY);
        self.tree.set_children(node, &[string, spelled]);
        self.types.push(spelled);
    }

    /// Makes a module's variable a type alias, whose value is part of its signature, if it looks like one.
    fn settle_alias(&mut self, variable: Draft) {
        let Some(assignment) = self.tree.first_child(variable) else { return };
        let Some((value, target)) = pair(self.tree, assignment) else { return };
        if self.tree.kind(value) == CALL {
            return self.settle_made_type(variable, value, target);
        }
        let is_alias = match self.tree.next_sibling(target).and_then(|annotation| self.tree.first_child(annotation)) {
            Some(annotation) => self.typing_name(annotation) == Some(b"TypeAlias"),
            None => self.starts_as_type(value, is_camel_case(self.tree.bytes(variable))) && self.is_type(value),
        };
        if is_alias {
            self.tree.set_kind(variable, TYPE_ALIAS);
            self.tree.unmark(value, Marks::INTERNAL);
            self.types.push(value);
        }
    }

    /// `T = TypeVar("T")`, `Id = NewType("Id", int)` and the like.
    fn settle_made_type(&mut self, variable: Draft, call: Draft, target: Draft) {
        let Some(Imported { package, name }) =
            self.tree.first_child(call).and_then(|callee| self.resolve(callee, false))
        else {
            return;
        };
        match (package, name) {
            (b"typing", b"TypeVar" | b"ParamSpec" | b"TypeVarTuple") if self.tree.children(call).count() == 2 => {
                self.tree.set_kind(target, TYPE_PARAMETER_NAME);
            }
            (b"typing", b"TypeVar" | b"ParamSpec" | b"TypeVarTuple" | b"NewType" | b"NamedTuple" | b"TypedDict")
            | (b"collections", b"namedtuple")
            | (b"enum", b"Enum" | b"IntEnum" | b"StrEnum" | b"Flag" | b"IntFlag") => {
                self.tree.set_kind(variable, TYPE_ALIAS);
                self.tree.unmark(call, Marks::INTERNAL);
            }
            _ => {}
        }
    }

    /// Whether a value is plainly a type, or could be one and is named as types are.
    fn starts_as_type(&self, mut value: Draft, is_named_as_type: bool) -> bool {
        let is_standard = |node: Draft| match self.resolve(node, false) {
            Some(Imported { package: b"typing", name }) => name != b"TYPE_CHECKING",
            Some(Imported { package: b"builtins", name }) => is_builtin_class(name),
            _ => false,
        };
        loop {
            match (self.tree.kind(value), pair(self.tree, value)) {
                (BINARY, Some((_, right))) if self.tree.kind(right) == NONE => return true,
                (BINARY | SUBSCRIPT, Some((left, _))) => value = left,
                (NAME | ATTRIBUTE, _) => return is_named_as_type || is_standard(value),
                _ => return false,
            }
        }
    }

    /// Whether a whole expression is of the forms that types are written in. Metadata may be calls.
    fn is_type(&mut self, root: Draft) -> bool {
        self.drafts.push(root);
        while let Some(node) = self.drafts.pop() {
            let is_metadata = node != root && matches!(self.tree.kind(node), CALL | KEYWORD);
            if !is_metadata && !is_type_syntax(self.tree, node) {
                self.drafts.clear();
                return false;
            }
            self.drafts.extend(self.tree.children(node));
        }
        true
    }

    fn typing_name(&self, path: Draft) -> Option<&[u8]> {
        self.resolve(path, false).filter(|imported| imported.package == b"typing").map(|imported| imported.name)
    }
}

/// A node's first two children.
fn pair(tree: &Builder, node: Draft) -> Option<(Draft, Draft)> {
    let first = tree.first_child(node)?;
    Some((first, tree.next_sibling(first)?))
}

fn is_camel_case(name: &[u8]) -> bool {
    name.iter().find(|&&byte| byte != b'_').is_some_and(u8::is_ascii_uppercase)
        && name.iter().any(u8::is_ascii_lowercase)
}
