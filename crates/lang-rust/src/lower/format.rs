//! The names that a format string reads.

use std::ops::Range;

use ra_ap_rustc_lexer::{is_id_continue, is_id_start};
use unicode_normalization::UnicodeNormalization;

/// Visits the place of each name in `{name}`, `{:name$}` and `{:.name$}`, in order.
pub fn for_names(format: &str, mut visit: impl FnMut(Range<usize>)) {
    let skip_space = |at: usize| format.len() - format[at..].trim_start().len();
    let mut at = 0;
    while let Some(brace) = format[at..].find('{') {
        at += brace + 1;
        if format[at..].starts_with('{') {
            at += 1;
            continue;
        }
        let argument = word(format, skip_space(at));
        at = skip_space(argument.end);
        if format[argument.clone()].starts_with(is_id_start) {
            visit(argument);
        }
        if !format[at..].starts_with(':') {
            continue;
        }
        at = skip_space(at + 1);
        // Any character before an alignment is the fill, even a brace.
        let mut chars = format[at..].chars();
        if let (Some(fill), Some('<' | '^' | '>')) = (chars.next(), chars.next()) {
            at += fill.len_utf8() + 1;
        }
        while let Some(next) = format[at..].chars().next().filter(|&next| next != '}') {
            if is_id_start(next) {
                let count = word(format, at);
                at = count.end;
                if format[at..].starts_with('$') {
                    visit(count);
                }
            } else {
                at += next.len_utf8();
            }
        }
    }
}

/// Visits every word that some macro might interpolate: those in braces, and those after `$`, `#` or `@`.
pub fn for_possible_names(text: &str, mut visit: impl FnMut(&str)) {
    let (mut at, mut depth, mut previous) = (0, 0u32, ' ');
    while let Some(next) = text[at..].chars().next() {
        if (depth > 0 || matches!(previous, '$' | '#' | '@')) && is_id_start(next) {
            let name = &text[word(text, at)];
            at += name.len();
            if name.is_ascii() { visit(name) } else { visit(&name.nfc().collect::<String>()) }
        } else {
            at += next.len_utf8();
            match next {
                '{' => depth += 1,
                // A brace that an alignment follows may be a fill.
                '}' if !text[at..].starts_with(['<', '^', '>']) => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        previous = next;
    }
}

fn word(text: &str, start: usize) -> Range<usize> {
    start..text[start..].find(|c| !is_id_continue(c)).map_or(text.len(), |length| start + length)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(format: &str) -> Vec<&str> {
        let mut found = Vec::new();
        for_names(format, |place| found.push(&format[place]));
        found
    }

    #[test]
    fn finds_arguments_widths_and_precisions() {
        assert_eq!(names("{a} {0} {} {b:?} { c } {:w$.p$} {d:0n$x}"), ["a", "b", "c", "w", "p", "d", "n"]);
    }

    #[test]
    fn skips_escapes_fills_and_types() {
        assert_eq!(names("{{a}} {{{b}}} {:x<5} {:e} {:}>w$} {:{^1$} c$"), ["b", "w"]);
    }
}
