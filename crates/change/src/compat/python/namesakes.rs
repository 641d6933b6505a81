//! Tells apart classes with one last name, which subtyping takes for one.

use canontra_lang_python::kinds::CLASS;
use foldhash::HashMap;

use super::classes::Class;
use crate::compat::side::{Definition, Side};

/// These give each other's types under the same names.
const SYNONYMOUS: [&str; 7] =
    ["typing", "typing_extensions", "collections", "builtins", "_typeshed", "types", "contextlib"];

/// A class that a written type names.
#[derive(Clone)]
pub(super) enum Origin<'s> {
    Tree(Definition<'s>),
    /// A package may give a class from several of its modules, so only the package counts.
    Outside {
        package: String,
        name: &'s str,
    },
}

impl<'s> Origin<'s> {
    /// `None` unless the file is known to import the name from outside the tree.
    pub fn outside(written: Definition<'s>, imported: &str) -> Option<Origin<'s>> {
        let package = imported.split_once('.')?.0;
        let (graph, file) = (written.side.graph, written.symbol().file);
        let links = graph.sources.links(file);
        let mut imports =
            (0..).zip(&links.imports).filter(|(_, it)| links.word(it.module).split('.').next() == Some(package));
        (!package.is_empty() && !SYNONYMOUS.contains(&package) && imports.any(|(it, _)| graph.is_outside(file, it)))
            .then(|| Origin::Outside { package: package.to_owned(), name: written.text() })
    }

    /// The same in another version. `None` for a class that has moved, which may then be any of its name.
    pub fn in_version(self, side: &'s Side<'s>) -> Option<Origin<'s>> {
        let Origin::Tree(class) = self else { return Some(self) };
        let code = module(class.path());
        let files = [code, &format!("{code}i")].map(|path| side.graph.sources.find(path));
        let found = side.named_in(files.into_iter().flatten(), class.text());
        found.into_iter().find(|twin| twin.kind() == CLASS).map(Origin::Tree)
    }

    fn name(&self) -> &str {
        match self {
            Origin::Tree(class) => class.text(),
            Origin::Outside { name, .. } => name,
        }
    }

    fn fits(&self, namesake: &Origin) -> bool {
        match (self, namesake) {
            (Origin::Tree(class), Origin::Tree(other)) if module(class.path()) == module(other.path()) => true,
            (Origin::Tree(class), _) => Class::without_members(*class).ancestors().any(|base| base == class.text()),
            (Origin::Outside { package, .. }, Origin::Outside { package: other, .. }) => package == other,
            (Origin::Outside { .. }, Origin::Tree(_)) => false,
        }
    }
}

/// Whether each given class is or derives from one of its wanted namesakes, if it has any.
pub(super) fn fit(given: &[Origin], wanted: &[Origin]) -> bool {
    let mut by_name: HashMap<&str, Vec<&Origin>> = HashMap::default();
    wanted.iter().for_each(|wanted| by_name.entry(wanted.name()).or_default().push(wanted));
    given.iter().all(|given| by_name.get(given.name()).is_none_or(|all| all.iter().any(|wanted| given.fits(wanted))))
}

/// A stub and its code are one module.
fn module(path: &str) -> &str {
    path.trim_end_matches('i')
}
