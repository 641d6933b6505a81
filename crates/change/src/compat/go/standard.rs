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

/// The functions that variables most often hold, so that clients can replace them.
const FUNCTIONS: &str =
    "encoding/json.Marshal encoding/json.Unmarshal errors.New fmt.Errorf fmt.Sprintf os.Exit os.Getenv";

/// The signatures of those methods and functions.
const SIGNATURES: &str = "package p; type I interface { Error() string; String() string; Close() error; \
    Read([]byte) (int, error); Write([]byte) (int, error); Seek(int64, int) (int64, error) }; \
    func Marshal(any) ([]byte, error); func Unmarshal([]byte, any) error; func New(string) error; \
    func Errorf(string, ...any) error; func Sprintf(string, ...any) string; func Exit(int); func Getenv(string) string";

/// Its commonest types that hold a slice, a map or a function.
const NOT_COMPARABLE_TYPES: &str = "bufio.Reader bufio.Writer bytes.Buffer context.CancelFunc \
    encoding/json.RawMessage math/big.Int net.IP net/http.HandlerFunc net/http.Header net/url.Values strings.Builder \
    sync.Pool";

/// The methods of the standard interface that a name means. There are none if it is not known.
pub fn methods(name: Definition<'_>) -> Vec<Definition<'_>> {
    let path = outside_name(name).unwrap_or_else(|| name.text().to_owned());
    let Some((_, names)) = INTERFACES.iter().find(|(known, _)| *known == path) else { return Vec::new() };
    let is_wanted = |it: &Definition| it.kind() == INTERFACE_METHOD && names.split(' ').any(|name| name == it.text());
    signatures(name).filter(is_wanted).collect()
}

/// The signature of the standard function that a name means, if it is known.
pub fn function(name: Definition<'_>) -> Option<Definition<'_>> {
    outside_name(name).filter(|path| FUNCTIONS.split(' ').any(|known| known == path))?;
    signatures(name).find(|it| it.kind() == FUNCTION_DECLARATION && it.text() == name.text())?.child(FUNCTION)
}

/// The nodes of `SIGNATURES`, as if they stood at a name.
fn signatures(name: Definition<'_>) -> impl Iterator<Item = Definition<'_>> {
    static FILE: LazyLock<Parsed> = LazyLock::new(|| {
        let go = Dialect::for_name(b"a.go");
        go.and_then(|go| Parsed::new(SIGNATURES.as_bytes(), go)).expect("the standard signatures parse")
    });
    name.reparsed(&FILE).subtree()
}

/// Any type that is not known is taken to be comparable.
pub fn is_comparable(path: &str) -> bool {
    NOT_COMPARABLE_TYPES.split(' ').all(|known| known != path)
}

/// The type of a value. Names of errors follow one convention in other modules too.
pub fn type_of_value(path: &str) -> Option<&'static str> {
    match qualified(path)? {
        ("time", "Nanosecond" | "Microsecond" | "Millisecond" | "Second" | "Minute" | "Hour") => Some("time.Duration"),
        ("math", name) if ["MaxInt", "MinInt", "MaxUint"].iter().any(|start| name.starts_with(start)) => {
            Some("untyped int")
        }
        ("http", name) if name.starts_with("Status") && name != "StatusText" => Some("untyped int"),
        ("io", "EOF") => Some("error"),
        (_, name) => name.strip_prefix("Err").filter(|rest| rest.starts_with(char::is_uppercase)).map(|_| "error"),
    }
}

/// The type of a function's result. Other modules make errors under the same names.
pub fn type_of_result(path: &str) -> Option<&'static str> {
    match qualified(path)? {
        ("fmt", "Sprintf" | "Sprint") => Some("string"),
        ("errors", "New" | "Join" | "Wrap" | "Wrapf") | (_, "Errorf") => Some("error"),
        _ => None,
    }
}

/// The last part of a package's path, and a name in it.
fn qualified(path: &str) -> Option<(&str, &str)> {
    path.rsplit('/').next()?.rsplit_once('.')
}
