//! How each ecosystem finds modules and names.
//!
//! An ecosystem has two halves. `describe` adds to one file's links what the roles of its tree cannot say.
//! Its [`Ecosystem`] is built for a whole tree, from its paths and manifests, and answers the resolver.

mod go;
mod javascript;
mod lli;
pub(crate) mod python;
mod rust;

use canontra_engine::Dialect;

use crate::links::{Extraction, Import};
use crate::resolve::{ModuleId, Resolver, Targets};
use crate::{Clients, Export, FileId, Node, Sources, Touched};
pub use go::go_module_path;
pub use javascript::type_detail;

pub(crate) fn describe(dialect: Dialect, extraction: &mut Extraction) {
    match dialect.language() {
        "python" => python::describe(extraction),
        "go" => go::describe(extraction),
        "rust" => rust::describe(extraction),
        "javascript" | "typescript" => javascript::describe(extraction),
        _ => {}
    }
}

pub use rust::Kind as TargetKind;

/// One crate of a Cargo package.
#[derive(Debug)]
pub struct BuildTarget<'a> {
    /// What it is.
    pub kind: TargetKind,
    /// Its name.
    pub name: String,
    /// Its root file.
    pub root: FileId,
    /// The folder of its package, if it has one.
    pub package: Option<&'a str>,
    /// The roots of the tree's libraries that it may link.
    pub links: Vec<FileId>,
    /// The roots of what runs while it is built: its build script, and procedural macros.
    pub built_by: Vec<FileId>,
}

/// The ecosystem of some of a tree's files, and those files.
pub(crate) type Part<'a> = (Box<dyn Ecosystem<'a> + 'a>, Vec<FileId>);

/// The ecosystems that a tree has files of, or only that of one language.
pub(crate) fn of<'a>(sources: &'a Sources<'a>, only: Option<&str>) -> Vec<Part<'a>> {
    let part = |language: &str, build: fn(&'a Sources<'a>, &[FileId]) -> Box<dyn Ecosystem<'a> + 'a>| {
        only.is_none_or(|only| are_one(only, language)).then_some(())?;
        let is_member = |&file: &FileId| sources.language(file).is_some_and(|own| are_one(own, language));
        let files: Vec<FileId> = sources.ids().filter(is_member).collect();
        (!files.is_empty()).then(|| (build(sources, &files), files))
    };
    let parts = [
        part("python", |sources, files| Box::new(python::Python::new(sources, files))),
        part("go", |sources, files| Box::new(go::Go::new(sources, files))),
        part("rust", |sources, files| Box::new(rust::Rust::new(sources, files))),
        part("lli", |sources, files| Box::new(lli::Lli { sources, files: files.to_vec() })),
        part("javascript", |sources, files| Box::new(javascript::JavaScript::new(sources, files))),
    ];
    parts.into_iter().flatten().collect()
}

/// Whether two languages have one ecosystem.
pub(crate) fn are_one(a: &str, b: &str) -> bool {
    a == b || matches!((a, b), ("javascript", "typescript") | ("typescript", "javascript"))
}

/// One ecosystem's view of a tree. It numbers its modules as it likes.
///
/// In doubt, give more targets: a name that may mean several things uses them all. Of any file but the one that is
/// being resolved, read only what its [`Face`](crate::links::Face) shows.
pub(crate) trait Ecosystem<'a>: Send + Sync {
    /// What an import gives: the name that it takes, or else the module. A star import gives the module.
    fn import(&self, resolver: &mut Resolver<'a, '_>, file: FileId, import: &'a Import) -> Targets;

    /// What a name means in a module, a class or the file, for code that stands there.
    fn name(&self, resolver: &mut Resolver<'a, '_>, scope: Node, name: &'a str) -> Targets;

    /// What a name means as a member of a module, for code elsewhere. Empty if it has no such member.
    fn member(&self, resolver: &mut Resolver<'a, '_>, module: ModuleId, name: &'a str) -> Targets;

    /// The scopes that make up a module: files, or modules inside them.
    fn parts(&self, module: ModuleId) -> Vec<Node>;

    /// The files that a file imports directly.
    fn loads(&self, resolver: &mut Resolver<'a, '_>, file: FileId) -> Vec<FileId>;

    /// What a [`Path::Text`](crate::links::Path::Text) means.
    fn text(&self, _resolver: &mut Resolver<'a, '_>, _file: FileId, _text: &'a str) -> Targets {
        Targets::new()
    }

    /// The first file of the unit that a file is imported as, and that unit's name, unless it is its own.
    fn unit(&self, _file: FileId) -> Option<(FileId, &'a str)> {
        None
    }

    /// A file's symbols that belong to a type or trait declared apart from them, each with that type.
    fn attachments(&self, _resolver: &mut Resolver<'a, '_>, _file: FileId) -> Vec<(Node, Node)> {
        Vec::new()
    }

    /// Every name that a client can import, each with the file that gives it and what it means. It may leave out a module
    /// that is not touched and has no star import, and a name that is not touched.
    fn surface(&self, _resolver: &mut Resolver<'a, '_>, _clients: Clients, _touched: Touched) -> Vec<Export<Targets>> {
        Vec::new()
    }

    /// The dotted path outside the tree of what an import takes from a module of the tree, if that only passes it on.
    fn passed_on(&self, _file: FileId, _import: &'a Import) -> Option<String> {
        None
    }

    /// The root files of the targets that compile a file, where a language has such roots.
    fn roots(&self, _file: FileId) -> Vec<FileId> {
        Vec::new()
    }

    /// What its build tool builds, where it has one that says so.
    fn targets(&self) -> Vec<BuildTarget<'a>> {
        Vec::new()
    }

    /// The files whose bytes a file embeds. It is among them if another file shows that its digests leave out too much.
    fn embeds(&self, _file: FileId) -> Vec<FileId> {
        Vec::new()
    }
}
