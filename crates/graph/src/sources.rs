//! The files of a tree, as resolution sees them.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Mutex, OnceLock};

use canontra_engine::Dialect;
use foldhash::HashMap;

use crate::{Links, Node};

/// A file's position among the files of its tree, which are sorted by path.
pub type FileId = u32;

/// One file. Symbolic links are files with no content: no import leads through one.
#[derive(Debug)]
pub struct Source<'a> {
    /// Its path from the root, with `/`.
    pub path: Cow<'a, str>,
    /// Its language, if it is source code, even with a syntax error.
    pub dialect: Option<Dialect>,
    /// Its links, if it has been read and it parses.
    pub links: Option<&'a Links>,
}

/// Gives what a [`Source`] does not hold.
pub trait Reader: Sync {
    /// A file's bytes.
    fn bytes(&self, file: FileId) -> Option<Vec<u8>>;

    /// The links of a file that was left unread, if it parses.
    fn links(&self, _file: FileId) -> Option<&Links> {
        None
    }
}

impl<F: Fn(FileId) -> Option<Vec<u8>> + Sync> Reader for F {
    fn bytes(&self, file: FileId) -> Option<Vec<u8>> {
        self(file)
    }
}

/// Every file of a tree. A path that is not among them does not exist, so nothing resolves outside the root.
pub struct Sources<'a> {
    files: &'a [Source<'a>],
    by_path: HashMap<&'a str, FileId>,
    /// By file, and once more for the end: the number of symbols in the files before it.
    first_numbers: OnceLock<Vec<usize>>,
    reader: &'a dyn Reader,
    files_read: Mutex<Vec<FileId>>,
}

impl<'a> Sources<'a> {
    /// `files` must be sorted by path.
    pub fn new(files: &'a [Source<'a>], reader: &'a dyn Reader) -> Sources<'a> {
        let by_path = files.iter().zip(0..).map(|(file, id)| (&*file.path, id)).collect();
        Sources { files, by_path, first_numbers: OnceLock::new(), reader, files_read: Mutex::default() }
    }

    #[inline]
    fn first_numbers(&self) -> &[usize] {
        self.first_numbers.get_or_init(|| {
            let mut numbers = vec![0];
            self.ids().for_each(|file| numbers.push(numbers[file as usize] + self.links(file).symbols.len()));
            numbers
        })
    }

    /// The number of nodes. A file that was not parsed is one.
    pub fn node_count(&self) -> usize {
        self.first_numbers()[self.files.len()]
    }

    /// A node's position among all, for side tables.
    #[inline]
    pub fn number(&self, Node { file, symbol }: Node) -> usize {
        self.first_numbers()[file as usize] + symbol as usize
    }

    /// Every file's id.
    pub fn ids(&self) -> Range<FileId> {
        0..self.files.len() as FileId
    }

    /// A file's own code, and then its symbols.
    pub fn nodes(&self, file: FileId) -> impl Iterator<Item = Node> + use<> {
        (0..self.links(file).symbols.len() as u32).map(move |symbol| Node { file, symbol })
    }

    /// A file's path.
    #[inline]
    pub fn path(&self, file: FileId) -> &'a str {
        &self.files[file as usize].path
    }

    /// The folder that a file is in. The root is the empty path.
    pub fn folder(&self, file: FileId) -> &'a str {
        split(self.path(file)).0
    }

    /// A file's language, if it is source code.
    pub fn language(&self, file: FileId) -> Option<&'static str> {
        self.dialect(file).map(Dialect::language)
    }

    /// A file's links, which are empty unless it was parsed.
    #[inline]
    pub fn links(&self, file: FileId) -> &'a Links {
        self.parsed(file).unwrap_or_else(|| Links::empty())
    }

    /// Whether a file was parsed.
    pub fn is_parsed(&self, file: FileId) -> bool {
        self.parsed(file).is_some()
    }

    #[inline]
    fn parsed(&self, file: FileId) -> Option<&'a Links> {
        self.files[file as usize].links.or_else(|| self.reader.links(file))
    }

    /// The file at a path.
    pub fn find(&self, path: &str) -> Option<FileId> {
        self.by_path.get(path).copied()
    }

    /// The files with one name, in any folder.
    pub fn named(&self, name: &str) -> impl Iterator<Item = FileId> {
        self.ids()
            .filter(move |&file| self.path(file).strip_suffix(name).is_some_and(|f| f.is_empty() || f.ends_with('/')))
    }

    /// The files in a folder, at any depth.
    pub fn under(&self, folder: &str) -> Range<FileId> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let start = self.files.partition_point(|file| *file.path < *prefix);
        let count = self.files[start..].partition_point(|file| file.path.starts_with(&prefix));
        start as FileId..(start + count) as FileId
    }

    /// A file's bytes, read again.
    pub fn bytes(&self, file: FileId) -> Option<Vec<u8>> {
        self.files_read.lock().unwrap_or_else(|poisoned| poisoned.into_inner()).push(file);
        self.reader.bytes(file)
    }

    /// The files whose bytes have been asked for.
    pub(crate) fn files_read(&self) -> Vec<FileId> {
        self.files_read.lock().unwrap_or_else(|poisoned| poisoned.into_inner()).clone()
    }

    /// A file's dialect, if it is source code.
    pub fn dialect(&self, file: FileId) -> Option<Dialect> {
        self.files[file as usize].dialect
    }

    /// The text of a manifest, without a byte-order mark.
    pub fn text(&self, file: FileId) -> Option<String> {
        self.bytes(file).map(|bytes| crate::manifests::decode(&bytes))
    }
}

/// A path's folder and its last part.
pub fn split(path: &str) -> (&str, &str) {
    // Names are short, so a plain loop beats `rsplit_once`.
    path.bytes().rposition(|byte| byte == b'/').map_or(("", path), |slash| (&path[..slash], &path[slash + 1..]))
}

/// A folder and each one round it, up to the root.
pub fn ancestors(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| (!folder.is_empty()).then(|| split(folder).0))
}

/// A relative path as seen from a folder, with `.` and `..` worked out. `None` if it leaves the root.
pub fn join(folder: &str, relative: &str) -> Option<String> {
    if relative.starts_with('/') {
        return None;
    }
    let mut path = String::with_capacity(folder.len() + 1 + relative.len());
    for part in folder.split(['/']).chain(relative.split(['/'])) {
        match part {
            "" | "." => {}
            ".." if path.is_empty() => return None,
            ".." => path.truncate(split(&path).0.len()),
            _ if path.is_empty() => path.push_str(part),
            _ => path.extend(["/", part]),
        }
    }
    Some(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_path_leaves_the_root() {
        assert_eq!(join("a/b", "./../c//d.rs").as_deref(), Some("a/c/d.rs"));
        assert_eq!(join("a", "..").as_deref(), Some(""));
        assert_eq!(join("a", "../../a/b"), None);
        assert_eq!(join("a", "/etc/hosts"), None);
    }
}
