//! The languages that Canontra reads, and which one a file is in.

use std::borrow::Cow;
use std::path::Path;

use canontra_ir::SyntaxError;

/// A language as one kind of file spells it: TypeScript in `.tsx`, say.
#[derive(Clone, Copy, Debug)]
pub struct Dialect(pub(crate) &'static canontra_ir::Dialect);

impl Dialect {
    /// Every dialect, language by language, with each language's usual one first.
    pub fn all() -> impl Iterator<Item = Dialect> + Clone {
        let front_ends = [
            canontra_lang_python::DIALECTS,
            canontra_lang_javascript::DIALECTS,
            canontra_lang_go::DIALECTS,
            canontra_lang_rust::DIALECTS,
            canontra_lang_lli::DIALECTS,
        ];
        front_ends.into_iter().flatten().map(Dialect)
    }

    /// The dialect that a file's extension selects, in any letter case.
    pub fn for_path(path: impl AsRef<Path>) -> Option<Dialect> {
        Dialect::for_name(path.as_ref().as_os_str().as_encoded_bytes())
    }

    /// As [`Dialect::for_path`], for a path given as bytes.
    pub fn for_name(name: &[u8]) -> Option<Dialect> {
        let ends_with = |suffix: &str| {
            name.len().checked_sub(suffix.len()).is_some_and(|at| name[at..].eq_ignore_ascii_case(suffix.as_bytes()))
        };
        let suffixes =
            Dialect::all().flat_map(|dialect| dialect.suffixes().iter().map(move |&suffix| (suffix, dialect)));
        suffixes.filter(|(suffix, _)| ends_with(suffix)).max_by_key(|(suffix, _)| suffix.len()).map(|(_, found)| found)
    }

    /// The dialect that a language's name (`python`) or an extension (`tsx`, `.d.ts`) selects.
    pub fn named(name: &str) -> Option<Dialect> {
        let is_suffix = |suffix: &&str| suffix[1..].eq_ignore_ascii_case(name.strip_prefix('.').unwrap_or(name));
        Dialect::all()
            .find(|dialect| dialect.language().eq_ignore_ascii_case(name))
            .or_else(|| Dialect::all().find(|dialect| dialect.suffixes().iter().any(is_suffix)))
    }

    /// The dialect's name.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// The language's name: `python`, `javascript`, `typescript`, `go`, `rust` or `lli`.
    pub fn language(self) -> &'static str {
        self.0.language.name
    }

    /// A file's text, as the parser reads it: decoded, with no byte-order mark, and with LF line ends.
    pub fn decode(self, source: &[u8]) -> Result<Cow<'_, str>, SyntaxError> {
        (self.0.language.decode)(source)
    }

    /// Its front end, for Canontra's own crates.
    #[doc(hidden)]
    pub fn front_end(self) -> &'static canontra_ir::Dialect {
        self.0
    }

    /// The extensions of its files, each with its dot.
    pub fn suffixes(self) -> &'static [&'static str] {
        self.0.suffixes
    }
}

impl PartialEq for Dialect {
    fn eq(&self, other: &Dialect) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Dialect {}
