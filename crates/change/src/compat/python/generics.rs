//! What the type variables of a generic base stand for in the class that inherits its members.

use canontra_graph::Node;
use canontra_lang_python::kinds::*;
use foldhash::HashMap;

use super::classes::{Class, base_class, bases, scope};
use super::{last_name, value_of};
use crate::compat::side::Definition;

/// By a base, whether that is old, and a variable's name: its argument. One that is left out is `Any`.
#[derive(Default)]
pub(super) struct Arguments<'s>(HashMap<(Node, bool, &'s str), Option<Definition<'s>>>);

impl<'s> Arguments<'s> {
    pub fn of(classes: [&Class<'s>; 2]) -> Arguments<'s> {
        let mut arguments = HashMap::default();
        for written in classes.into_iter().flat_map(|class| &class.line).flat_map(|&class| bases(class)) {
            let Some(base) = base_class(written) else { continue };
            let given = subscripts(written);
            for (place, name) in variables(base).into_iter().enumerate() {
                arguments.entry((base.symbol(), base.side.is_old, name)).or_insert(given.get(place).copied());
            }
        }
        Arguments(arguments)
    }

    /// The argument for a name, if that is a variable of the base that it stands in.
    pub fn get(&self, name: Definition<'s>) -> Option<Option<Definition<'s>>> {
        let name = Some(name).filter(|name| name.kind() == NAME && !self.0.is_empty())?;
        let (Node { file, symbol }, is_old) = (name.symbol(), name.side.is_old);
        let holders = [symbol, name.side.graph.sources.links(file).symbol(symbol).parent];
        holders.into_iter().find_map(|symbol| self.0.get(&(Node { file, symbol }, is_old, name.text()))).copied()
    }
}

/// A class's type variables in order: as it or `Generic[…]` lists them, or else as its bases name them.
fn variables<'s>(class: Definition<'s>) -> Vec<&'s str> {
    let declared = scope(class).children().filter_map(|parameter| parameter.child(TYPE_PARAMETER_NAME));
    let listed = bases(class).filter(|&base| matches!(last_name(base), "Generic" | "Protocol")).flat_map(subscripts);
    let is_variable =
        |name: &Definition| name.resolve().into_iter().filter_map(value_of).any(|value| last_name(value) == "TypeVar");
    let named = bases(class).flat_map(subscripts).flat_map(|argument| argument.subtree()).filter(is_variable);
    let mut names = Vec::new();
    for name in declared.chain(listed).chain(named).map(|name| name.text()) {
        names.extend((!names.contains(&name)).then_some(name));
    }
    names
}

/// What stands in the brackets of `Base[…]`.
fn subscripts(base: Definition<'_>) -> Vec<Definition<'_>> {
    let index = base.children().last().filter(|_| base.kind() == SUBSCRIPT);
    index.map_or(Vec::new(), |index| if index.kind() == TUPLE { index.children().collect() } else { vec![index] })
}
