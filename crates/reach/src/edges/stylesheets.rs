//! The files that a bundler puts into a stylesheet or a GraphQL document.

use canontra_graph::{FileId, split};

use crate::projects::find_in;
use crate::roles;
use crate::tree::Tree;

const EXTENSIONS: [&str; 8] = ["css", "scss", "sass", "less", "styl", "pcss", "graphql", "gql"];
/// What comes before the path of another file.
const DIRECTIVES: [&str; 8] = ["@import", "@use", "@forward", "@require", "@value", "#import", "composes", "url("];

pub(super) fn included(tree: &Tree, file: FileId) -> Vec<FileId> {
    let sources = tree.sources;
    let own = roles::stem_and_extension(sources.path(file)).1;
    let Some(text) = EXTENSIONS.contains(&own).then(|| sources.text(file)).flatten() else { return Vec::new() };
    let starts = DIRECTIVES.iter().flat_map(|directive| text.match_indices(directive));
    let rules = starts.filter_map(|(at, directive)| text[at + directive.len()..].split([';', '{', '}']).next());
    let mut files = Vec::new();
    for path in rules.flat_map(roles::words) {
        // Sass leaves out the extension, the underscore of a partial, and a folder's index.
        let (folder, name) = split(path);
        let stems = [name.to_owned(), format!("_{name}"), format!("{name}/index"), format!("{name}/_index")];
        let names = || stems.iter().flat_map(|stem| [stem.clone(), format!("{stem}.{own}"), format!("{stem}.css")]);
        let count = files.len();
        files.extend(names().filter_map(|name| find_in(sources, sources.folder(file), &format!("./{folder}/{name}"))));
        // An alias or a load path may start it anywhere.
        if files.len() == count && !path.starts_with('.') {
            for name in names() {
                files.extend(tree.named(split(&name).1).iter().filter(|&&it| sources.path(it).ends_with(&name)));
            }
        }
    }
    files.retain(|&other| tree.family(other).is_none());
    files
}
