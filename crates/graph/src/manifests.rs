//! The text of manifests, and what is wrong with one that cannot be read.

use canontra_ir::SyntaxError;
use serde_json::Value;

use crate::split;

/// Decodes a manifest by its byte-order mark. PowerShell writes UTF-16, and `tsc` and `pip` read that.
pub(crate) fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// Parses JSON that may have comments and trailing commas, or be empty.
pub(crate) fn parse_json(mut text: String) -> serde_json::Result<Value> {
    json_strip_comments::strip(&mut text).map_err(serde_json::Error::io)?;
    if text.trim().is_empty() { Ok(Value::Null) } else { serde_json::from_str(&text) }
}

/// Why resolution takes a manifest to be empty, if it does.
pub fn manifest_fault(path: &str, read: impl FnOnce() -> Option<Vec<u8>>) -> Option<SyntaxError> {
    let is_json = match split(path).1 {
        "package.json" | "tsconfig.json" | "jsconfig.json" => true,
        "Cargo.toml" | "pyproject.toml" => false,
        _ => return None,
    };
    let bytes = read()?;
    let text = decode(&bytes);
    let (offset, message) = if is_json {
        let error = parse_json(text.clone()).err()?;
        let line: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let message = error.to_string();
        (line + error.column().saturating_sub(1), message.split(" at line ").next()?.to_owned())
    } else {
        let error = text.parse::<toml::Table>().err()?;
        (error.span().unwrap_or_default().start, error.message().to_owned())
    };
    let message = canontra_ir::source::wide_encoding(text.as_bytes()).unwrap_or(&message);
    Some(SyntaxError::at(&text, offset, format!("{message}, so imports are resolved without this file")))
}
