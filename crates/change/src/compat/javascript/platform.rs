//! What is known of the types of the language, the DOM, Node and React, whose declarations are not in the tree.

use canontra_ir::Kind;
use canontra_lang_javascript::kinds::*;

use super::types::{Type, Types};

/// Each type that fits another, with its type arguments unchanged.
const SUBTYPES: &str = "Promise:PromiseLike Set:ReadonlySet Set:Iterable ReadonlySet:Iterable Map:ReadonlyMap \
    IterableIterator:Iterable IterableIterator:Iterator Generator:IterableIterator Generator:Iterable \
    Generator:Iterator AsyncIterableIterator:AsyncIterable AsyncGenerator:AsyncIterableIterator \
    AsyncGenerator:AsyncIterable Buffer:Uint8Array Uint8Array:ArrayBufferView ArrayBuffer:ArrayBufferLike \
    Element:Node Node:EventTarget Element:EventTarget JSX.Element:react.ReactElement JSX.Element:react.ReactNode \
    react.ReactElement:JSX.Element react.ReactElement:react.ReactNode";

const ERRORS: &str = "Error AggregateError EvalError RangeError ReferenceError SyntaxError TypeError URIError";

/// What starts the names of the DOM's events.
const EVENTS: &str = "Animation Clipboard Close Composition Custom Drag Error Focus Input Keyboard Message Mouse Pointer \
    Progress Storage Submit Touch Transition UI Wheel";

/// Other spellings of what starts a name.
const SPELLINGS: [(&str, &str); 7] = [
    ("node:", ""),
    ("globalThis.", ""),
    ("React.", "react."),
    ("react.JSX.", "JSX."),
    ("react/jsx-runtime.JSX.", "JSX."),
    ("react.FunctionComponent", "react.FC"),
    ("events.default", "events.EventEmitter"),
];

/// The functions, and the methods of any object, that give each primitive type.
const RESULTS: [(Kind, &str, &str); 4] = [
    (STRING_TYPE, "String JSON.stringify", "toFixed toISOString toLowerCase toString toUpperCase trim"),
    (NUMBER_TYPE, "Number Date.now parseFloat parseInt", ""),
    (BOOLEAN_TYPE, "Boolean Array.isArray isNaN", ""),
    (SYMBOL_TYPE, "Symbol Symbol.for", ""),
];

pub(super) fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|it| it == name && !it.is_empty())
}

/// One spelling for a name.
pub(super) fn respelled(name: &str) -> String {
    SPELLINGS.iter().fold(name.replace(".default.", "."), |name, (other, usual)| {
        name.strip_prefix(other).map(|rest| format!("{usual}{rest}")).unwrap_or(name)
    })
}

pub(super) fn is_error(name: &str) -> bool {
    is_among(ERRORS, name)
}

pub(super) fn is_subtype(name: &str, base: &str) -> bool {
    let is_element = |family: &str| name.starts_with(family) && name.ends_with("Element");
    match base {
        "Error" => is_error(name),
        "Event" => name.strip_suffix("Event").is_some_and(|start| is_among(EVENTS, start)),
        "HTMLElement" => is_element("HTML"),
        "Element" | "Node" | "EventTarget" if is_element("HTML") || is_element("SVG") => true,
        _ => is_among(SUBTYPES, &format!("{name}:{base}")),
    }
}

/// Type arguments, and the defaults of those that are left out.
pub(super) fn with_defaults<'s>(name: &str, written: &Types<'s>) -> Types<'s> {
    let defaults = match name {
        "Generator" | "AsyncGenerator" | "Iterator" | "AsyncIterator" => vec![Type::Keyword(ANY_TYPE); 3],
        _ if is_view(name) => vec![Type::Outside("ArrayBufferLike".into(), [].into())],
        _ => return written.clone(),
    };
    written.iter().cloned().chain(defaults.into_iter().skip(written.len())).collect()
}

/// Whether a type is a view of the buffer that is its argument.
pub(super) fn is_view(name: &str) -> bool {
    is_among(
        "Buffer DataView Float32Array Float64Array Int8Array Int16Array Int32Array Uint8Array Uint16Array Uint32Array",
        name,
    )
}

/// The primitive type that a call gives, going by its dotted name or its method's.
pub(super) fn result(name: &str, method: Option<&str>) -> Option<Kind> {
    let gives = |functions, methods| is_among(functions, name) || method.is_some_and(|it| is_among(methods, it));
    let known = RESULTS.iter().find(|(_, functions, methods)| gives(functions, methods)).map(|(kind, ..)| *kind);
    known.or(name.starts_with("Math.").then_some(NUMBER_TYPE))
}

/// The type of a React component that takes some props.
pub(super) fn component(props: Type) -> Type {
    Type::Outside("react.FC".into(), [props].into())
}
