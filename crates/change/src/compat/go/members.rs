//! The fields and methods of a type, promoted ones included.

use std::collections::BTreeMap;

use canontra_lang_go::kinds::*;
use foldhash::{HashMap, HashSet};

use super::standard;
use super::types::{base, demands, inner, read, unaliased, underlying};
use crate::compat::Api;
use crate::compat::side::Definition;
use crate::compat::types::Type;

pub struct Member<'s> {
    pub node: Definition<'s>,
    /// Its place in the tree. That of a standard interface's method is where the interface is embedded.
    pub at: Definition<'s>,
    /// It is a method of the pointer type only.
    pub needs_pointer: bool,
    /// The type arguments of the embedded types that it comes through.
    pub arguments: Vec<Type>,
}

impl<'s> Member<'s> {
    pub fn field_type(&self) -> Option<Definition<'s>> {
        self.node.children().next().filter(|_| matches!(self.node.kind(), FIELD | EMBEDDED_FIELD))
    }
}

#[derive(Default)]
pub struct Members<'s> {
    /// A method may have a declaration for each platform. An ambiguous name has none.
    pub by_name: BTreeMap<&'s str, Vec<Member<'s>>>,
    /// Embedded types from outside the tree, and the terms of a constraint.
    pub opaque: Vec<Type>,
    pub is_sealed: bool,
}

/// A type that gives members: the outermost, or one that it embeds.
struct Giver<'s> {
    /// A declaration, or the name of a standard interface.
    node: Definition<'s>,
    by_pointer: bool,
    arguments: Vec<Type>,
}

impl<'s> Members<'s> {
    /// A shallower member hides a deeper one, so embedded types are taken level by level.
    pub fn of(api: &Api, declaration: Definition<'s>) -> Members<'s> {
        let is_interface = underlying(declaration).kind() == INTERFACE_TYPE;
        let mut members = Members::default();
        let mut level = vec![Giver { node: declaration, by_pointer: false, arguments: Vec::new() }];
        let mut seen = HashSet::from_iter([(declaration.symbol(), declaration.node)]);
        while !level.is_empty() {
            let mut found: BTreeMap<&str, Vec<Member>> = BTreeMap::new();
            let mut deeper = Vec::new();
            for giver in &level {
                for (name, own) in members.given_by(api, giver, &mut deeper) {
                    found.entry(name).and_modify(|first| first.retain(|_| is_interface)).or_insert(own);
                }
            }
            found.append(&mut members.by_name);
            members.by_name = found;
            // A type that is embedded twice at one depth makes its members ambiguous. A third copy adds nothing.
            let mut copies: HashMap<_, u32> = HashMap::default();
            deeper.retain(|giver| {
                let place = (giver.node.symbol(), giver.node.node);
                !seen.contains(&place) && *copies.entry(place).and_modify(|count| *count += 1).or_insert(1) <= 2
            });
            seen.extend(copies.into_keys());
            level = deeper;
        }
        members
    }

    /// Those that clients can select.
    pub fn exported(&self) -> impl Iterator<Item = (&'s str, &[Member<'s>])> {
        let all = self.by_name.iter().map(|(&name, members)| (name, &members[..]));
        all.filter(|(name, members)| name.starts_with(char::is_uppercase) && !members.is_empty())
    }

    /// One type's own members. The types that it embeds go to `deeper`, or are noted as opaque.
    fn given_by(
        &mut self,
        api: &Api,
        giver: &Giver<'s>,
        deeper: &mut Vec<Giver<'s>>,
    ) -> BTreeMap<&'s str, Vec<Member<'s>>> {
        let is_declared = giver.node.kind() == TYPE_DECLARATION;
        let parts = if is_declared { parts(giver.node) } else { standard::methods(giver.node) };
        let mut own: BTreeMap<&str, Vec<Member>> = BTreeMap::new();
        for part in parts {
            let is_member = matches!(part.kind(), FIELD | EMBEDDED_FIELD | METHOD_DECLARATION | INTERFACE_METHOD);
            if is_member {
                own.entry(part.text().rsplit('.').next().unwrap_or_default()).or_default().push(Member {
                    node: part,
                    at: if is_declared { part } else { giver.node },
                    needs_pointer: !giver.by_pointer && has_pointer_receiver(part),
                    arguments: giver.arguments.clone(),
                });
            }
            self.is_sealed |= part.kind() == SEALED;
            let written = match part.kind() {
                EMBEDDED_FIELD => part.children().next(),
                SEALED | HAS_PRIVATE_FIELDS | NOT_COMPARABLE => None,
                _ => (!is_member).then_some(part),
            };
            let Some(written) = written else { continue };
            let declared = base(written).resolve().first().map(|&target| unaliased(target));
            let Some(node) = declared.or_else(|| (!standard::methods(written).is_empty()).then_some(written)) else {
                self.opaque.extend(demands(api, written));
                continue;
            };
            let instance = written.subtree().take(2).find(|part| part.kind() == INDEX);
            let arguments = instance.into_iter().flat_map(|it| it.children().skip(1)).map(|it| read(api, it));
            deeper.push(Giver {
                node,
                by_pointer: giver.by_pointer || written.kind() == STAR,
                arguments: giver.arguments.iter().cloned().chain(arguments).collect(),
            });
        }
        own
    }
}

/// A declared type's methods, and what its struct or interface lists.
fn parts(declaration: Definition<'_>) -> Vec<Definition<'_>> {
    let body = underlying(declaration);
    let methods = declaration.attached().into_iter().filter(|method| !method.path().ends_with("_test.go"));
    methods.chain(body.children().filter(|_| matches!(body.kind(), STRUCT_TYPE | INTERFACE_TYPE))).collect()
}

fn has_pointer_receiver(member: Definition) -> bool {
    let receiver = || inner(member).child(FUNCTION)?.child(RECEIVER)?.children().next()?.children().last();
    receiver().is_some_and(|receiver| receiver.kind() == STAR)
}
