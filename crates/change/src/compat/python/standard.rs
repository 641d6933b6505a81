//! What is known of the standard library's classes, by their last names.

/// The standard types' direct bases, and the numbers' promotions.
const BASES: [(&str, &[&str]); 45] = [
    ("bool", &["int"]),
    ("int", &["float"]),
    ("float", &["complex"]),
    ("list", &["MutableSequence"]),
    ("deque", &["MutableSequence"]),
    ("bytearray", &["MutableSequence"]),
    ("tuple", &["Sequence"]),
    ("str", &["Sequence"]),
    ("bytes", &["Sequence"]),
    ("MutableSequence", &["Sequence"]),
    ("Sequence", &["Collection", "Reversible"]),
    ("Collection", &["Iterable", "Container", "Sized"]),
    ("set", &["MutableSet"]),
    ("frozenset", &["AbstractSet"]),
    ("MutableSet", &["AbstractSet"]),
    ("AbstractSet", &["Collection"]),
    ("defaultdict", &["dict"]),
    ("OrderedDict", &["dict"]),
    ("dict", &["MutableMapping"]),
    ("MutableMapping", &["Mapping"]),
    ("Mapping", &["Collection"]),
    ("Generator", &["Iterator"]),
    ("Iterator", &["Iterable"]),
    ("AsyncGenerator", &["AsyncIterator"]),
    ("AsyncIterator", &["AsyncIterable"]),
    ("Coroutine", &["Awaitable"]),
    ("Path", &["PurePath"]),
    ("PurePath", &["PathLike"]),
    ("KeyError", &["LookupError"]),
    ("IndexError", &["LookupError"]),
    ("LookupError", &["Exception"]),
    ("ValueError", &["Exception"]),
    ("TypeError", &["Exception"]),
    ("RuntimeError", &["Exception"]),
    ("OSError", &["Exception"]),
    ("AttributeError", &["Exception"]),
    ("NotImplementedError", &["RuntimeError"]),
    ("Exception", &["BaseException"]),
    ("IntEnum", &["Enum", "int"]),
    ("StrEnum", &["Enum", "str"]),
    ("BytesIO", &["BinaryIO"]),
    ("StringIO", &["TextIO"]),
    ("BinaryIO", &["IO"]),
    ("TextIO", &["IO"]),
    ("datetime", &["date"]),
];

/// Generic types that only give out their items.
pub(super) const COVARIANT: [&str; 18] = [
    "ContextManager",
    "AsyncContextManager",
    "Sequence",
    "Collection",
    "Reversible",
    "Iterable",
    "Iterator",
    "Container",
    "AbstractSet",
    "frozenset",
    "tuple",
    "type",
    "Mapping",
    "Awaitable",
    "AsyncIterable",
    "AsyncIterator",
    "Generator",
    "AsyncGenerator",
];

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
        (_, "Text" | "LiteralString") => "str".to_owned(),
        (_, "AbstractContextManager" | "AbstractAsyncContextManager") => name["Abstract".len()..].to_owned(),
        ("_typeshed.wsgi" | "wsgiref.types", "WSGIEnvironment") => "dict".to_owned(),
        ("_typeshed.wsgi" | "wsgiref.types", "StartResponse" | "WSGIApplication") => "Callable".to_owned(),
        _ => name.to_owned(),
    }
}

/// Whether one class is another or is known to derive from it.
pub(super) fn is_base(name: &str, base: &str) -> bool {
    let direct = BASES.iter().find(|(own, _)| *own == name).map_or(&[][..], |(_, bases)| bases);
    name == base || direct.iter().any(|next| is_base(next, base))
}

/// Whether a class from outside the tree may give its instances an attribute.
pub(super) fn may_have(class: &str, attribute: &str) -> bool {
    let is_known = ["BaseException", "Collection"].iter().any(|base| is_base(&name(class), base));
    !is_known || ATTRIBUTES.contains(&attribute) || (attribute.starts_with("__") && !is_base(class, "BaseException"))
}
