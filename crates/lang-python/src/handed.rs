//! Which functions and classes are handed to other code, which may read their docstrings.
//!
//! A decorator, base or metaclass receives the definition. It is *inert* if it is known not to look.

use std::collections::HashSet;

use canontra_ir::{Draft, Kind, Text};

use crate::docstring::Documented;
use crate::kinds::*;
use crate::lower::Lowerer;
use crate::origins::{Imported, Origin, is_builtin_class};

/// The names that are standard properties so far, each with the index of its class.
type Properties = HashSet<(Option<usize>, Text)>;

impl Lowerer<'_> {
    /// For each of [`Lowerer::documented`], whether code that is not inert receives it.
    pub fn handed_to_other_code(&self) -> Vec<bool> {
        let mut handed = Vec::with_capacity(self.documented.len());
        let mut properties = Properties::new();
        for item in &self.documented {
            let is_inert = self.has_inert_decorators(item, &mut properties)
                && self.class_arguments(item).all(|argument| self.is_inert_argument(argument, item, &handed));
            handed.push(!is_inert);
        }

        // What receives a class receives all that it inherits and holds, as `cmd.Cmd` does its `do_…` methods.
        for (index, item) in self.documented.iter().enumerate().rev() {
            for base in self.class_arguments(item).filter_map(|argument| self.own_class(argument, item)) {
                handed[base] |= handed[index];
            }
        }
        for (index, item) in self.documented.iter().enumerate() {
            if let Some(class) = item.parent.filter(|&parent| self.class_node(&self.documented[parent]).is_some()) {
                handed[index] |= handed[class];
            }
        }
        handed
    }

    fn has_inert_decorators(&self, item: &Documented, properties: &mut Properties) -> bool {
        let tree = &*self.tree;
        let Some(definition) = item.definition else { return true };
        let decorators = tree.children(definition).filter(|&child| tree.kind(child) == DECORATOR);
        let (mut is_inert, mut is_property) = (true, false);
        for value in decorators.filter_map(|decorator| tree.first_child(decorator)) {
            let is_accessor = tree.kind(value) == ATTRIBUTE
                && matches!(tree.bytes(value), b"getter" | b"setter" | b"deleter")
                && tree.first_child(value).is_some_and(|object| {
                    tree.kind(object) == NAME && properties.contains(&(item.parent, tree.text(object)))
                });
            let is_called = tree.kind(value) == CALL;
            let imported = self.resolve(self.head_of(CALL, value), item.in_function);
            is_property |= is_accessor || imported.as_ref().is_some_and(|imported| imported.name == b"property");
            is_inert &= is_accessor || imported.is_some_and(|imported| is_inert_decorator(imported, is_called));
        }
        let name = (item.parent, tree.text(definition));
        if is_property && is_inert {
            properties.insert(name);
        } else if !properties.is_empty() {
            properties.remove(&name);
        }
        is_inert
    }

    /// `handed` has an entry for each earlier definition.
    fn is_inert_argument(&self, argument: Draft, class: &Documented, handed: &[bool]) -> bool {
        let is_keyword = self.tree.kind(argument) == KEYWORD;
        if let Some(base) = self.own_class(argument, class) {
            !self.sightings.has_subclass_hooks && handed.get(base) == Some(&false)
        } else if is_keyword && self.tree.bytes(argument) != b"metaclass" {
            // It goes to a base or the metaclass, which are judged by themselves.
            true
        } else {
            let path = self.head_of(if is_keyword { KEYWORD } else { SUBSCRIPT }, argument);
            self.resolve(path, class.in_function).is_some_and(is_inert_base)
        }
    }

    /// The bases and keywords of a class. Any other definition has none.
    fn class_arguments(&self, item: &Documented) -> impl Iterator<Item = Draft> {
        let tree = &*self.tree;
        let header = self
            .class_node(item)
            .map(|class| tree.children(class).find(|&child| tree.kind(child) == TYPE_SCOPE).unwrap_or(class));
        let children = header.into_iter().flat_map(|header| tree.children(header));
        children
            .filter(|&child| !matches!(tree.kind(child), DECORATOR | COMMENT | TYPE_PARAMETER | CLASS_BODY | ITEM_NAME))
    }

    /// The index of the class of this file that a base names.
    fn own_class(&self, base: Draft, class: &Documented) -> Option<usize> {
        let name = self.head_of(SUBSCRIPT, base);
        match (self.tree.kind(name), self.origins.of(self.tree.text(name), class.in_function)) {
            (NAME, Origin::Class(index)) => Some(index as usize),
            _ => None,
        }
    }

    fn class_node(&self, item: &Documented) -> Option<Draft> {
        item.definition.filter(|&node| self.tree.kind(node) == CLASS)
    }

    /// The first child of a node of the given kind, or else the node itself.
    fn head_of(&self, kind: Kind, node: Draft) -> Draft {
        self.tree.first_child(node).filter(|_| self.tree.kind(node) == kind).unwrap_or(node)
    }
}

/// Whether a standard decorator is known to leave docstrings alone. `is_called` is for `@name(…)`.
fn is_inert_decorator(Imported { package, name }: Imported, is_called: bool) -> bool {
    match (package, name) {
        (b"dataclasses", b"dataclass") | (b"functools", b"lru_cache") => true,
        (b"functools", b"wraps")
        | (b"enum", b"verify")
        | (b"typing", b"dataclass_transform")
        | (b"typing" | b"warnings", b"deprecated") => is_called,
        (b"builtins", b"property" | b"staticmethod" | b"classmethod")
        | (b"abc", b"abstractmethod" | b"abstractproperty" | b"abstractclassmethod" | b"abstractstaticmethod")
        | (b"functools", b"cache" | b"cached_property" | b"total_ordering")
        | (b"functools", b"singledispatch" | b"singledispatchmethod")
        | (b"contextlib", b"contextmanager" | b"asynccontextmanager")
        | (b"enum", b"unique" | b"member" | b"nonmember" | b"property")
        | (b"typing", b"overload" | b"final" | b"override" | b"runtime_checkable")
        | (b"typing", b"no_type_check" | b"type_check_only") => !is_called,
        _ => false,
    }
}

fn is_inert_base(Imported { package, name }: Imported) -> bool {
    match package {
        b"builtins" => is_builtin_class(name),
        // As a base, `Annotated[Base, …]` is `Base`.
        b"typing" => name != b"Annotated",
        b"abc" | b"collections" | b"contextlib" | b"enum" => true,
        _ => false,
    }
}
