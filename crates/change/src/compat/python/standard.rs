//! What is known of the standard library's classes, by their last names.

use super::subtyping::Variance::{self, Contravariant, Covariant, Invariant};

/// Each class with those that derive straight from it. A number counts as deriving from what it is promoted to.
const SUBCLASSES: [(&str, &str); 53] = [
    ("bool", "TypeGuard TypeIs"),
    ("int", "bool IntEnum IntFlag"),
    ("float", "int"),
    ("complex", "float"),
    ("SupportsIndex", "int"),
    ("SupportsInt", "float Decimal"),
    ("SupportsFloat", "float Decimal"),
    ("Hashable", "complex str bytes frozenset Enum PurePath date"),
    ("str", "LiteralString StrEnum"),
    ("Enum", "IntEnum StrEnum Flag"),
    ("Flag", "IntFlag"),
    ("MutableSequence", "list deque bytearray"),
    ("Sequence", "MutableSequence tuple str bytes range"),
    ("tuple", "NamedTuple"),
    ("MutableSet", "set"),
    ("AbstractSet", "MutableSet frozenset KeysView"),
    ("dict", "defaultdict OrderedDict"),
    ("MutableMapping", "dict ChainMap"),
    ("Mapping", "MutableMapping MappingProxyType"),
    ("Collection", "Sequence AbstractSet Mapping ValuesView"),
    ("Reversible", "Sequence"),
    ("Container", "Collection"),
    ("Sized", "Collection"),
    ("Iterable", "Collection Iterator Reversible"),
    ("Iterator", "Generator"),
    ("AsyncIterable", "AsyncIterator"),
    ("AsyncIterator", "AsyncGenerator"),
    ("Awaitable", "Coroutine Future"),
    ("PathLike", "PurePath"),
    ("PurePath", "Path PurePosixPath PureWindowsPath"),
    ("IO", "BinaryIO TextIO"),
    ("BinaryIO", "BytesIO BufferedReader BufferedWriter"),
    ("TextIO", "StringIO TextIOWrapper"),
    ("date", "datetime"),
    ("tzinfo", "timezone ZoneInfo"),
    ("BaseException", "Exception GeneratorExit KeyboardInterrupt SystemExit"),
    ("Exception", "ArithmeticError AssertionError AttributeError BufferError EOFError ImportError LookupError"),
    ("Exception", "MemoryError NameError OSError ReferenceError RuntimeError StopAsyncIteration StopIteration"),
    ("Exception", "SyntaxError SystemError TypeError ValueError Warning"),
    ("ArithmeticError", "FloatingPointError OverflowError ZeroDivisionError"),
    ("ImportError", "ModuleNotFoundError"),
    ("LookupError", "IndexError KeyError"),
    ("NameError", "UnboundLocalError"),
    ("OSError", "BlockingIOError ChildProcessError ConnectionError FileExistsError FileNotFoundError InterruptedError"),
    ("OSError", "IsADirectoryError NotADirectoryError PermissionError ProcessLookupError TimeoutError"),
    ("ConnectionError", "BrokenPipeError ConnectionAbortedError ConnectionRefusedError ConnectionResetError"),
    ("RuntimeError", "NotImplementedError RecursionError"),
    ("SyntaxError", "IndentationError"),
    ("ValueError", "JSONDecodeError UnicodeError"),
    ("UnicodeError", "UnicodeDecodeError UnicodeEncodeError"),
    ("Warning", "BytesWarning DeprecationWarning FutureWarning ImportWarning PendingDeprecationWarning"),
    ("Warning", "ResourceWarning RuntimeWarning SyntaxWarning UnicodeWarning UserWarning"),
    ("Buffer", "bytes bytearray memoryview"),
];

/// Generic types that only give out their items.
const COVARIANT: &str = "AbstractSet AsyncContextManager AsyncIterable AsyncIterator Awaitable Collection Container \
    ContextManager Iterable Iterator Reversible Sequence frozenset tuple type";

/// Bases from outside the tree whose instances have no hash.
pub(super) const UNHASHABLE: [&str; 16] = [
    "dict",
    "Dict",
    "list",
    "List",
    "set",
    "Set",
    "deque",
    "defaultdict",
    "OrderedDict",
    "UserDict",
    "UserList",
    "Mapping",
    "MutableMapping",
    "MutableSet",
    "TypedDict",
    "BaseModel",
];

/// The attributes of the standard exceptions and collections that a subclass is likely to set.
const ATTRIBUTES: [&str; 8] = ["args", "errno", "strerror", "filename", "name", "obj", "maxlen", "default_factory"];

/// One name for each standard type, however it is imported.
pub(super) fn name(imported: &str) -> String {
    let (module, name) = imported.rsplit_once('.').unwrap_or(("", imported));
    match (module, name) {
        ("collections.abc", "Set") => "AbstractSet".to_owned(),
        (_, "List" | "Dict" | "Set" | "FrozenSet" | "Tuple" | "Type" | "Deque" | "DefaultDict") => name.to_lowercase(),
        (_, "Text") => "str".to_owned(),
        (_, "IOError" | "EnvironmentError") => "OSError".to_owned(),
        (_, "AbstractContextManager" | "AbstractAsyncContextManager") => name["Abstract".len()..].to_owned(),
        ("_typeshed.wsgi" | "wsgiref.types", "WSGIEnvironment") => "dict".to_owned(),
        ("_typeshed.wsgi" | "wsgiref.types", "StartResponse" | "WSGIApplication") => "Callable".to_owned(),
        _ => name.to_owned(),
    }
}

/// Whether one class is another or is known to derive from it.
pub(super) fn is_base(name: &str, base: &str) -> bool {
    let direct = SUBCLASSES.iter().filter(|(own, _)| *own == base).flat_map(|(_, all)| all.split(' '));
    name == base || direct.into_iter().any(|next| is_base(name, next))
}

/// How a generic class varies with the argument in one place.
pub(super) fn variance(class: &str, place: usize) -> Variance {
    match (class, place) {
        ("Generator" | "AsyncGenerator" | "Coroutine", 1) => Contravariant,
        ("Generator" | "AsyncGenerator" | "Coroutine", _) | ("Mapping", 1) => Covariant,
        _ if COVARIANT.split(' ').any(|known| known == class) => Covariant,
        _ => Invariant,
    }
}

/// What a collection that takes no arguments holds.
pub(super) fn item(class: &str) -> Option<&'static str> {
    match class {
        "str" | "LiteralString" => Some("str"),
        "bytes" | "bytearray" | "range" => Some("int"),
        _ => None,
    }
}

/// Whether a class from outside the tree may give its instances an attribute.
pub(super) fn may_have(class: &str, attribute: &str) -> bool {
    let is_known = ["BaseException", "Collection"].iter().any(|base| is_base(&name(class), base));
    !is_known || ATTRIBUTES.contains(&attribute) || (attribute.starts_with("__") && !is_base(class, "BaseException"))
}
