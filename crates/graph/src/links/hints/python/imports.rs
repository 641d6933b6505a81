//! Imports that only bind a name, and so are no part of a module's outline.

use canontra_ir::Node;
use canontra_lang_python::kinds::*;
use foldhash::HashSet;

use crate::ecosystems::python::is_standard;
use crate::links::{Extraction, FILE, Scope};

/// Each module with some names that it has in every version and on every platform. The empty module stands for
/// plain `import`. No name is listed twice, so whether it is bound says what it means.
const PLAIN: [(&str, &str); 11] = [
    (
        "",
        "abc base64 bisect collections contextlib copy csv dataclasses decimal enum errno fnmatch functools hashlib \
         heapq inspect io itertools json logging math operator os pathlib random re shlex shutil string struct sys \
         tempfile textwrap threading time types typing unicodedata uuid warnings weakref",
    ),
    ("abc", "ABC abstractmethod"),
    ("collections", "Counter OrderedDict defaultdict deque namedtuple"),
    ("contextlib", "contextmanager suppress"),
    ("dataclasses", "asdict dataclass field replace"),
    ("datetime", "date datetime timedelta timezone"),
    ("decimal", "Decimal"),
    ("functools", "lru_cache partial reduce wraps"),
    ("itertools", "chain groupby islice product starmap tee zip_longest"),
    ("pathlib", "Path"),
    ("typing", "Any Callable Dict Iterable Iterator List Mapping Optional Sequence Set Tuple Type Union cast"),
];

/// The names that top-level statements take from other modules than the standard library's, and their exports.
pub(super) fn own(file: &mut Extraction) -> Vec<Node> {
    let tree = file.tree;
    // A star import may bind the name too, and then the order counts.
    if file.links.star_imports().next().is_some() {
        return Vec::new();
    }
    let mut nodes = file.imported_names(|file, node, import| {
        let package = file.links.word(import.module).split('.').next().unwrap_or_default();
        tree.parent(tree.parent(node)) == Node::ROOT
            && import.name == Some(import.alias)
            && (package.is_empty() || !is_standard(package))
    });
    let names: HashSet<_> = nodes.iter().map(|&node| tree.text(node)).collect();
    nodes.extend(tree.children(Node::ROOT).filter(|&it| tree.kind(it) == EXPORT && names.contains(&tree.text(it))));
    nodes
}

/// The top-level statements, or the names in them, that are plain imports of the standard library.
pub(super) fn plain(file: &Extraction) -> Vec<Node> {
    let (tree, links) = (file.tree, &file.links);
    let is_plain = |module: &[u8], name: &[u8]| {
        let is_listed = |(own, names): &(&str, &str)| {
            own.as_bytes() == module && names.split(' ').any(|listed| listed.as_bytes() == name)
        };
        let meanings = || {
            links
                .definitions
                .iter()
                .filter(|it| it.scope == Scope::Symbol(FILE) && links.word(it.name).as_bytes() == name)
        };
        PLAIN.iter().any(is_listed) && meanings().nth(1).is_none()
    };
    let mut plain = Vec::new();
    // A star import may bind the name too, and then the order counts.
    let has_stars = links.star_imports().next().is_some();
    for import in tree.children(Node::ROOT).filter(|&node| tree.kind(node) == IMPORT && !has_stars) {
        let is_plain_part = |&part: &Node| match tree.kind(part) {
            IMPORTED => tree.bits(part) != bits::ALIASED && is_plain(tree.bytes(import), tree.bytes(part)),
            _ => is_plain(b"", tree.bytes(import)),
        };
        if tree.children(import).all(|part| is_plain_part(&part)) {
            plain.push(import);
        } else {
            plain.extend(tree.children(import).filter(is_plain_part));
        }
    }
    plain
}
