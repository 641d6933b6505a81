//! The parts of declarations and of written types.

use canontra_ir::Kind;
use canontra_lang_rust::kinds::*;

use crate::compat::side::Definition;

/// A declaration's generic parameters and lifetimes, each with its name.
pub fn parameters(item: Definition<'_>) -> impl Iterator<Item = (&str, Definition<'_>)> {
    let listed = item.child(GENERICS).into_iter().flat_map(|generics| generics.children());
    listed.filter_map(|parameter| Some((parameter.child(GENERIC_NAME)?.text(), parameter)))
}

pub fn default(parameter: Definition<'_>) -> Option<Definition<'_>> {
    parameter.children().last().filter(|_| parameter.bits() & bit::VALUED != 0)
}

/// The types that stand straight in a node, such as an impl's trait and type.
pub fn written_types(item: Definition<'_>) -> impl Iterator<Item = Definition<'_>> {
    const OTHER_PARTS: [Kind; 13] = [
        ATTRIBUTE,
        CFG_ATTRIBUTE,
        DERIVE,
        DOC,
        RESTRICTION,
        GENERICS,
        GENERIC_NAME,
        BOUNDS,
        WHERE,
        MEMBERS,
        INITIALIZER,
        DEFINES_TYPE,
        DEFINES_VALUE,
    ];
    item.children().filter(|part| !OTHER_PARTS.contains(&part.kind()))
}

/// The type of a field, a parameter, a constant or an alias.
pub fn written_type(item: Definition<'_>) -> Option<Definition<'_>> {
    written_types(item).last()
}

/// A path without its last generic arguments.
pub fn head(written: Definition<'_>) -> Definition<'_> {
    written.children().next().filter(|_| written.kind() == APPLIED).unwrap_or(written)
}

pub fn arguments(written: Definition<'_>) -> impl Iterator<Item = Definition<'_>> {
    written.children().skip(1).filter(move |_| written.kind() == APPLIED)
}

/// The text of a path with no generic arguments in it, unless it is overlong.
pub fn written_path(path: Definition) -> Option<String> {
    let first = first_segment(path).filter(|first| matches!(first.kind(), TYPE_NAME | NAME | ROOT))?;
    let outward = first.outward().take_while(|segment| segment.node >= path.node);
    Some(outward.map(|segment| segment.text()).collect::<Vec<_>>().join("::"))
}

/// What a path starts with. `None` if it is overlong, since each of its prefixes may be asked about.
pub fn first_segment(path: Definition<'_>) -> Option<Definition<'_>> {
    const MOST_SEGMENTS: usize = 32;
    path.subtree().take(MOST_SEGMENTS).find(|part| part.kind() != PATH)
}
