//! What impls and derives give a type or a trait. A derive is an impl like any other.

use std::sync::Arc;

use canontra_lang_rust::kinds::*;

use super::api::{Api, IN_TREE, place};
use super::bounds::{self, Bounds};
use super::conditions::Condition;
use super::implied::add_implemented;
use super::outside::imported_path;
use super::presence;
use super::scope::{Item, Scope, is_binary};
use super::syntax::{self, head, written_types};
use super::types::{self, Substitution, applied, map, name, node, parts, substitute, unify};
use super::{alternatives, attributes, declaration, lifetimes, members, same_type};
use crate::compat::side::Definition;
use crate::compat::types::Type;
use crate::compat::{Check, Finding, badness};
use crate::kinds;

/// Numbers below this are those of an impl's or a trait's own parameters.
pub const MOST_PARAMETERS: usize = 500;

/// An impl of a trait.
pub struct Impl<'a> {
    /// The block with its parameters in scope, or the type that derives it.
    item: Item<'a>,
    /// The type and the trait, without lifetimes.
    pub header: Type,
    /// How many of its lifetimes are `'static`.
    statics: usize,
    pub bounds: Bounds,
    pub condition: Condition,
    title: String,
}

/// Compares the impls of two types or traits, whose parameters are in scope.
pub fn compare<'a>(check: &mut Check, old: &Item<'a>, new: &Item<'a>) {
    let arity = syntax::parameters(old.node).count();
    let [(old_members, olds), (new_members, news)] = [old, new].map(|owner| collect(owner, arity));
    let traits = news.iter().filter_map(|is| name(&parts(&is.header)[1]).rsplit([':', IN_TREE]).next());
    let written: Vec<&str> = new_members.iter().map(|member| member.node.text()).chain(traits).collect();
    for (name, [before, after]) in members([old_members, new_members]) {
        let check = &mut check.member(name);
        match (before.first(), after.first()) {
            (Some(_), Some(_)) => {
                presence::compare_member(check, &before, &after, [old, new]);
                alternatives(check, &before, &after, declaration);
            }
            (Some(was), None) => check.report(&kinds::MEMBER_REMOVED, &was.node, "is no longer a public member"),
            (_, is) => is.into_iter().for_each(|is| check.report(&kinds::MEMBER_ADDED, &is.node, "was added")),
        }
    }
    for was in olds.iter().filter(|was| was.condition.overlaps(&Condition::always())) {
        // `Into<T>` may have become `From` for `T`, which is that type's impl.
        let source = was.source().filter(|_| news.iter().all(|is| covers(is, was).is_none()));
        let others: Vec<Impl> = source.iter().flat_map(|header| of_type(new.scope.api, &parts(header)[0])).collect();
        let mut heirs: Vec<&Impl> = news.iter().chain(&others).filter(|is| covers(is, was).is_some()).collect();
        // One with the same header is the likely heir. If that breaks, a more general one may serve.
        heirs.sort_by_key(|is| is.header != was.header);
        let mut trials = heirs.iter().map(|is| check.trial(|check| same_impl(check, was, is)));
        let serves = |found: &Vec<Finding>| badness(found).0 == 0;
        let closest =
            trials.next().map(|first| if serves(&first) { first } else { trials.find(serves).unwrap_or(first) });
        match closest {
            Some(found) => {
                check.findings.extend(found);
                let now = heirs.iter().fold(!presence::of(new), |all, is| all.or(is.condition.clone()));
                if presence::is_lost(old, &was.condition.clone().and(presence::of(old)), &now) {
                    check.report(
                        &kinds::BASE_REMOVED,
                        &heirs[0].item.node,
                        format!("has {} in fewer configurations", was.title),
                    );
                }
            }
            None if is_automatic(was, new) || super::macros::may_implement(old, new, name(&parts(&was.header)[1])) => {}
            None => check.report(&kinds::BASE_REMOVED, &was.item.node, format!("no longer has {}", was.title)),
        }
    }
    for is in news.iter().filter(|is| !olds.iter().any(|was| was.header == is.header) && !is_automatic(is, old)) {
        let is_blanket = matches!(target(&parts(&is.header)[0]), Type::Parameter(_));
        if is_blanket && old.node.kind() == TRAIT && !super::traits::is_sealed(old) {
            check.report(
                &kinds::CAPABILITY_LOST,
                &is.item.node,
                format!("now has {}, which may overlap clients' impls", is.title),
            );
        } else {
            check.report(&kinds::WIDENED, &is.item.node, format!("now has {}", is.title));
        }
    }
    super::macros::compare_attached(check, old, new, &written);
}

/// The impls of traits for a public type of the tree.
pub fn of_type<'a>(api: &'a Api<'a>, found: &Type) -> Vec<Impl<'a>> {
    let entered =
        api.identified(name(found)).into_iter().map(|it| bounds::enter(&Scope::new(api).item(it), usize::MAX));
    entered.flat_map(|owner| collect(&owner, usize::MAX).1).collect()
}

/// Whether an impl is of an auto trait, which a type would have without it.
fn is_automatic(block: &Impl, owner: &Item) -> bool {
    let implemented = name(&parts(&block.header)[1]);
    matches!(implemented, "Send" | "Sync" | "Unpin") && !super::auto_traits::lacking(owner).contains(&implemented)
}

/// A type, or what it refers to.
pub fn target(found: &Type) -> &Type {
    parts(found).last().filter(|_| types::is(found, REFERENCE_TYPE)).unwrap_or(found)
}

/// The values for which one impl's header is another's, or gives that.
fn covers(wider: &Impl, other: &Impl) -> Option<Substitution> {
    let solve = |header: &Type| {
        let mut values = Substitution::default();
        (unify(&wider.header, header, 0, &mut values) && wider.statics <= other.statics).then_some(values)
    };
    solve(&other.header).or_else(|| solve(&other.source()?))
}

fn same_impl<'a>(check: &mut Check, old: &Impl<'a>, new: &Impl<'a>) {
    let (mut values, mut known, at) = (covers(new, old).unwrap_or_default(), old.bounds.clone(), new.item.node);
    if at.kind() == IMPL && bounds::unmet(&new.bounds, &values, &known).is_some() {
        add_implemented(&new.item, &new.bounds, &mut known);
    }
    bounds::settle(&new.bounds, &known, 0, &mut values);
    if let Some(bound) = bounds::unmet(&new.bounds, &values, &known) {
        check.report(&kinds::GENERICS_CHANGED, &at, format!("has {} only where {bound}", old.title));
    } else if let Some(bound) =
        bounds::unmet(&old.bounds, &Substitution::default(), &new.bounds).filter(|_| old.header == new.header)
    {
        check.report(&kinds::WIDENED, &at, format!("has {} without {bound} now", old.title));
    }
    // The trait settles all else about the members.
    let mut heir = new.item.clone();
    heir.scope.names.iter_mut().for_each(|(_, meaning)| *meaning = substitute(meaning, &values));
    let aliases = [&old.item, &heir]
        .map(|block| block.members().into_iter().filter(|member| member.node.kind() == TYPE_ALIAS).collect());
    for (name, [before, after]) in
        members(aliases).into_iter().filter(|_| values.values().all(|it| *it != types::DEFAULT))
    {
        alternatives(&mut check.member(name), &before, &after, |check, was, is| {
            same_type(check, &bounds::enter(was, usize::MAX), &bounds::enter(is, usize::MAX), |found| {
                lifetimes::split(&found).0
            })
        });
    }
}

/// The public members of a type's inherent impls, and the impls of traits that clients can rely on.
fn collect<'a>(owner: &Item<'a>, arity: usize) -> (Vec<Item<'a>>, Vec<Impl<'a>>) {
    let (api, identity) = (owner.scope.api, owner.scope.api.identity(owner.node));
    let (mut inherent, mut impls) = (Vec::new(), derived(owner));
    // A macro's input may hold the impls of many types.
    let is_nearby = |&block: &Definition| {
        let read = || Arc::new(node(IMPL, "", written_types(block).map(|part| Scope::new(api).read(part)).collect()));
        types::contains(&api.headers.get_or(place(block), read), &|part| name(part) == identity)
    };
    for block in api.impls(owner.node).into_iter().filter(is_nearby) {
        let written: Vec<Definition> = written_types(block).collect();
        let (mut item, header) = enter(Scope::new(api).item(block), &written, owner, arity);
        let is_own_type = name(target(&parts(&header)[0])) == identity;
        let [implemented, _] = written[..] else {
            // A trait's own methods are those of `impl dyn Trait`.
            let mut traits = parts(&parts(&header)[0]).iter().filter(|_| owner.node.kind() == TRAIT).flat_map(parts);
            let is_own_type = is_own_type || (written[0].kind() == DYN_TYPE && traits.any(|it| name(it) == identity));
            let is_shown = |member: &Item| member.node.is_public() && !attributes::is_hidden(member.node);
            if is_own_type {
                item.scope.bounds = item.scope.bounds_of(block);
                inherent.extend(item.members().into_iter().filter(is_shown));
            }
            continue;
        };
        let paths = written.iter().flat_map(Definition::subtree).filter(|part| matches!(part.kind(), TYPE_NAME | PATH));
        let mut mentioned = paths.flat_map(|path| api.resolve(path));
        let is_usable =
            mentioned.all(|item| api.is_promised(item) || item.kind() == TYPE_ALIAS || api.identity(item) == identity);
        // An impl for a type of the tree is that type's to report, and any other of a trait of the tree is that trait's.
        let reporter =
            [target(&parts(&header)[0]), &parts(&header)[1]].map(name).into_iter().find(|it| it.starts_with(IN_TREE));
        let is_others = reporter.is_some_and(|reporter| reporter != identity);
        let is_related = types::contains(&header, &|part| name(part) == identity);
        let is_drop = head(implemented).text() == "Drop";
        if is_usable && is_related && !is_others && !is_drop && block.bits() & bit::NEGATIVE == 0 {
            let title = written.iter().map(|part| part.quote().replace('`', "")).collect::<Vec<_>>().join(" for ");
            item.scope.bounds = item.scope.bounds_of(block);
            let (bounds, condition) = (item.scope.bounds.clone(), presence::of(&item));
            impls.push(Impl::new(item, &header, bounds, condition, &title));
        }
    }
    // An error is one only where it can be displayed.
    let is_of = |block: &Impl, wanted| name(&parts(&block.header)[1]).rsplit(':').next() == Some(wanted);
    let displayed = impls.iter().find(|block| is_of(block, "Display")).map(|block| block.bounds.clone());
    for block in impls.iter_mut().filter(|block| block.item.node.kind() != IMPL && is_of(block, "Error")) {
        block.bounds.extend(displayed.iter().flatten().map(|(entry, text)| (entry.clone(), text.clone())));
    }
    (inherent, impls)
}

impl<'a> Impl<'a> {
    /// Another header that gives this impl: with its argument written out, or one that the standard library makes it from.
    fn source(&self) -> Option<Type> {
        let [own, implemented] = parts(&self.header) else { return None };
        let (subject, source, given) = match (name(implemented), parts(implemented)) {
            ("Into", [target]) => (target, "From", vec![own.clone()]),
            ("TryInto", [target]) => (target, "TryFrom", vec![own.clone()]),
            (binary, []) if is_binary(binary) => (own, binary, vec![own.clone()]),
            ("ToString", []) => (own, "Display", Vec::new()),
            _ => return None,
        };
        Some(node(IMPL, "", vec![subject.clone(), applied(source.to_owned(), given)]))
    }

    fn new(item: Item<'a>, header: &Type, bounds: Bounds, condition: Condition, title: &str) -> Impl<'a> {
        // Each is split alone, since a derive may hold any token, and a lifetime would be taken out of the header.
        let [(own, first), (implemented, second)] = [0, 1].map(|place| lifetimes::split(&parts(header)[place]));
        // A derive and its trait may come from different crates.
        let short = name(&implemented)
            .rsplit("::")
            .next()
            .filter(|&short| short != "Write" && !name(&implemented).starts_with(IN_TREE));
        let implemented =
            short.map_or(implemented.clone(), |short| applied(short.to_owned(), parts(&implemented).to_vec()));
        let statics = first.iter().chain(&second).filter(|&lifetime| lifetime == lifetimes::STATIC).count();
        Impl {
            item,
            header: node(IMPL, "", vec![own, implemented]),
            statics,
            bounds,
            condition,
            title: format!("`impl {title}`"),
        }
    }
}

/// Puts an impl's parameters in scope, numbered as its header meets them, and returns the type and the trait.
/// A parameter in a place that the owner has only in the new version stands for the default there.
fn enter<'a>(mut block: Item<'a>, written: &[Definition<'a>], owner: &Item<'a>, arity: usize) -> (Item<'a>, Type) {
    let declared: Vec<&str> = syntax::parameters(block.node).map(|(name, _)| name).collect();
    let mentioned = written.iter().rev().flat_map(Definition::subtree).map(|part| part.text());
    let mut count = 0;
    for name in mentioned.chain(declared.iter().copied()).filter(|name| declared.contains(name)) {
        if block.scope.named(name).is_none() {
            let is_lifetime = name.starts_with('\'');
            block
                .scope
                .names
                .push((name, if is_lifetime { Type::Named(name.to_owned()) } else { Type::Parameter(count) }));
            count += u32::from(!is_lifetime);
        }
    }
    for &path in written
        .iter()
        .filter(|&&path| owner.scope.api.resolve(head(path)).iter().any(|item| item.symbol() == owner.node.symbol()))
    {
        for (argument, (name, _)) in syntax::arguments(path).zip(syntax::parameters(owner.node)).skip(arity) {
            let default = owner.scope.named(name).filter(|_| declared.contains(&argument.text()));
            block.scope.names.extend(default.map(|default| (argument.text(), default)));
        }
    }
    let own = written.last().map_or(Type::Placeholder, |&own| block.scope.read(own));
    block.scope.names.push(("Self", own.clone()));
    let implemented = written.iter().rev().skip(1).map(|&implemented| block.scope.read(implemented));
    let (header, numbers) = lifetimes::number(&node(IMPL, "", [own].into_iter().chain(implemented).collect()));
    for (_, meaning) in &mut block.scope.names {
        *meaning = map(meaning, &mut |part| {
            numbers.iter().find(|(known, _)| known == name(part)).map(|(_, number)| number.clone())
        });
    }
    block.scope.names.push(("Self", parts(&header)[0].clone()));
    block.scope.header = Some(lifetimes::split(&parts(&header)[0]).0);
    (block, header)
}

/// A derive asks its trait of every type parameter, and of their associated types in its fields.
fn derived<'a>(owner: &Item<'a>) -> Vec<Impl<'a>> {
    let Some(own) = owner.scope.named("Self").filter(|_| owner.node.kind() != TRAIT) else { return Vec::new() };
    // The parameters are numbered as they would be in an impl, where lifetimes do not count.
    let mut item = owner.clone();
    let numbered: Vec<&Type> = parts(&own).iter().filter(|part| matches!(part, Type::Parameter(_))).collect();
    for (_, meaning) in &mut item.scope.names {
        *meaning = map(meaning, &mut |part| {
            numbered.iter().position(|&known| known == part).map(|place| Type::Parameter(place as u32))
        });
    }
    let own = item.scope.named("Self").unwrap_or(own.clone());
    let mut impls = Vec::new();
    for (path, condition) in attributes::derives(owner.node) {
        let short = path.rsplit("::").next().unwrap_or_default();
        let implemented = item.scope.outside(&imported_path(item.scope.api, owner.node, &path), Vec::new());
        let mut bounds = item.scope.bounds_of(owner.node);
        for (name, _) in syntax::parameters(owner.node).filter(|(_, parameter)| parameter.bits() & bit::CONST == 0) {
            let subject = item.scope.named(name).filter(|subject| matches!(subject, Type::Parameter(_)));
            bounds.extend(subject.map(|subject| ((subject, implemented.clone()), Some(format!("`{name}: {short}`")))));
        }
        for written in
            owner.node.subtree().filter(|part| part.kind() == PATH && part.outward().any(|it| it.kind() == FIELD))
        {
            if written.children().next().is_some_and(|first| item.scope.named(first.text()).is_some()) {
                let text = format!("`{}: {short}`", written.quote().trim_matches('`'));
                bounds.insert((item.scope.read(written), implemented.clone()), Some(text));
            }
        }
        // A derive of `Error` gives `Display` too if it has messages.
        let has_messages = owner.node.subtree().any(|part| attributes::has(part, "error"));
        let display = (short == "Error" && has_messages).then(|| Type::Named("Display".to_owned()));
        for implemented in display.into_iter().chain([implemented]) {
            let title = format!("{} for {}", name(&implemented), owner.node.text());
            let (header, condition) = (
                node(IMPL, "", vec![own.clone(), implemented]),
                owner.scope.api.spelled_out(condition.clone(), owner.node.symbol().file).and(presence::of(owner)),
            );
            impls.push(Impl::new(item.clone(), &header, bounds.clone(), condition, &title));
        }
    }
    impls
}
