//! What is known of the standard library, whose source is not in the tree.

use std::sync::LazyLock;

use canontra_engine::Dialect;
use canontra_lang_go::kinds::*;

use super::types::outside_name;
use crate::compat::side::Definition;
use crate::parsed::Parsed;

/// Its commonest interfaces, with their methods.
const INTERFACES: [(&str, &str); 14] = [
    ("error", "Error"),
    ("fmt.Stringer", "String"),
    ("io.Closer", "Close"),
    ("io.ReadCloser", "Read Close"),
    ("io.ReadSeekCloser", "Read Seek Close"),
    ("io.ReadSeeker", "Read Seek"),
    ("io.ReadWriteCloser", "Read Write Close"),
    ("io.ReadWriteSeeker", "Read Write Seek"),
    ("io.ReadWriter", "Read Write"),
    ("io.Reader", "Read"),
    ("io.Seeker", "Seek"),
    ("io.WriteCloser", "Write Close"),
    ("io.WriteSeeker", "Write Seek"),
    ("io.Writer", "Write"),
];

const METHODS: &str = "package p; type I interface { Error() string; String() string; Close() error; \
    Read([]byte) (int, error); Write([]byte) (int, error); Seek(int64, int) (int64, error) }";

/// Its commonest types that hold a slice, a map or a function.
const NOT_COMPARABLE_TYPES: &str = "bufio.Reader bufio.Writer bytes.Buffer context.CancelFunc \
    encoding/json.RawMessage math/big.Int net.IP net/http.HandlerFunc net/http.Header net/url.Values strings.Builder \
    sync.Pool";

/// The methods of the standard interface that a name means. There are none if it is not known.
pub fn methods(name: Definition<'_>) -> Vec<Definition<'_>> {
    static FILE: LazyLock<Parsed> = LazyLock::new(|| {
        Dialect::for_name(b"a.go")
            .and_then(|go| Parsed::new(METHODS.as_bytes(), go))
            .expect("the standard methods parse")
    });
    let path = outside_name(name).unwrap_or_else(|| name.text().to_owned());
    let Some((_, names)) = INTERFACES.iter().find(|(known, _)| *known == path) else { return Vec::new() };
    let is_wanted = |it: &Definition| it.kind() == INTERFACE_METHOD && names.split(' ').any(|name| name == it.text());
    name.reparsed(&FILE).subtree().filter(is_wanted).collect()
}

/// Any type that is not known is taken to be comparable.
pub fn is_comparable(path: &str) -> bool {
    NOT_COMPARABLE_TYPES.split(' ').all(|known| known != path)
}

/// The type of a value, or of a function's result. Names of errors follow one convention in other modules too.
pub fn type_of(path: &str) -> Option<&'static str> {
    let (package, name) = path.rsplit('/').next()?.rsplit_once('.')?;
    match (package, name) {
        ("time", "Nanosecond" | "Microsecond" | "Millisecond" | "Second" | "Minute" | "Hour") => Some("time.Duration"),
        ("math", _) if ["MaxInt", "MinInt", "MaxUint"].iter().any(|start| name.starts_with(start)) => {
            Some("untyped int")
        }
        ("http", _) if name.starts_with("Status") && name != "StatusText" => Some("untyped int"),
        ("fmt", "Sprintf" | "Sprint") => Some("string"),
        ("errors", "New" | "Join" | "Wrap" | "Wrapf") | ("io", "EOF") | (_, "Errorf") => Some("error"),
        _ => name.strip_prefix("Err").filter(|rest| rest.starts_with(char::is_uppercase)).map(|_| "error"),
    }
}
