//! Type variables. Their names mean nothing to a client, so the new version's are solved for the old version's types.

use canontra_graph::Node;
use canontra_ir::Marks;
use canontra_lang_python::kinds::*;
use foldhash::HashMap;

use super::classes::{Class, base_class, bases, scope};
use super::subtyping::{Types, Variance, applied, head};
use super::written::named;
use super::{holders, is_given, keyword, last_name, subscripts, value_of};
use crate::compat::side::Definition;
use crate::compat::types::Type;
use crate::compat::{Check, recounted};
use crate::kinds;

/// A variable reads as this class, with its bound and its name for arguments.
pub(super) const VARIABLE_HEAD: &str = "TypeVar";

/// The name of the variable that stands for a method's own class.
pub(super) const OWN_CLASS: &str = "Self";

/// Types by the names of variables.
pub(super) type Solution = HashMap<String, Type>;

pub(super) struct TypeVariable<'s> {
    pub name: &'s str,
    /// Its bound, or the types that it is limited to.
    pub limits: Vec<Definition<'s>>,
    default: Option<Definition<'s>>,
    /// `None` if it is left to be inferred.
    pub variance: Option<Variance>,
    /// Where it is named.
    at: Definition<'s>,
}

impl<'s> TypeVariable<'s> {
    /// The one that a name or a path means, whether brackets or a call declare it.
    pub fn named(at: Definition<'s>) -> Option<TypeVariable<'s>> {
        let name = Some(at.text()).filter(|_| matches!(at.kind(), NAME | ATTRIBUTE | TYPE_PARAMETER_NAME))?;
        let scopes = holders(at).filter(|it| matches!(it.kind(), TYPE_SCOPE | GENERIC_FUNCTION | GENERIC_METHOD));
        let declares = |it: &Definition| it.child(TYPE_PARAMETER_NAME).is_some_and(|own| own.text() == name);
        if let Some(parameter) = scopes.flat_map(|scope| scope.children()).find(declares) {
            let mut written = parameter.children().skip(1).filter_map(|annotation| annotation.children().next());
            let bound = (parameter.bits() & bits::type_parameter::BOUND != 0).then(|| written.next()).flatten();
            let limits =
                bound.into_iter().flat_map(|it| if it.kind() == TUPLE { it.children().collect() } else { vec![it] });
            return Some(TypeVariable { name, limits: limits.collect(), default: written.next(), variance: None, at });
        }
        let is_declaration = |call: &Definition| matches!(last_name(*call), "TypeVar" | "ParamSpec" | "TypeVarTuple");
        let call = at.resolve().pop().and_then(value_of).filter(|it| it.kind() == CALL).filter(is_declaration)?;
        let limits = call.children().skip(2).filter(|limit| limit.kind() != KEYWORD).chain(keyword(call, "bound"));
        let variance = match ["covariant", "contravariant", "infer_variance"].map(|name| is_given(call, name, true)) {
            [true, ..] => Some(Variance::Covariant),
            [_, true, _] => Some(Variance::Contravariant),
            [.., is_inferred] => (!is_inferred).then_some(Variance::Invariant),
        };
        Some(TypeVariable { name, limits: limits.collect(), default: keyword(call, "default"), variance, at })
    }
}

impl<'s> Types<'s> {
    /// These types with the new variables solved that some pairs of old and new types name, and whether one of them
    /// allows more than it stands for. Any values within their bounds will do, as each call may choose its own.
    pub fn solving(&self, pairs: impl IntoIterator<Item = (Definition<'s>, Definition<'s>)>) -> (Types<'s>, bool) {
        let mut solver = Solver { types: self, solved: self.solved.clone(), is_more_general: false };
        for (old, new) in pairs.into_iter().filter(|&(old, new)| !self.is_untouched(old, new)) {
            let (new, _) = &*self.reading(new);
            if has_variable(new) {
                solver.solve(&self.reading(old).0, new);
            }
        }
        let mut types = self.clone();
        types.solved = solver.solved;
        (types, solver.is_more_general)
    }

    /// Whether each new type variable stands for an old one of its name, so that the versions may trade places.
    pub fn keeps_variables(&self) -> bool {
        self.solved.iter().all(|(name, value)| matches!(head(value), (VARIABLE_HEAD, [_, own]) if *own == named(name)))
    }

    /// Compares the type parameters of two classes, and gives each new one the old one in its place. One that is added
    /// is its default, or `Any` where clients could give none.
    pub fn compare_variables(&self, check: &mut Check, classes @ [_, new]: [Definition<'s>; 2]) -> Solution {
        let [olds, news] = classes.map(variables);
        let lacks_default = news.iter().skip(olds.len()).any(|added| added.default.is_none());
        // A class that lists none may still take arguments, through a base from outside the tree.
        let has_lost = news.len() < olds.len() && (!news.is_empty() || bases(new).all(|it| base_class(it).is_some()));
        if has_lost || (!olds.is_empty() && lacks_default) {
            check.report(&kinds::GENERICS_CHANGED, &new, recounted("type parameter", olds.len(), news.len()));
        }
        let mut solved = Solution::default();
        for (place, is) in news.iter().enumerate() {
            let value = olds.get(place).map(|was| was.at).or(is.default).map_or(named("Any"), |it| self.read(it));
            if let (VARIABLE_HEAD, [bound, _]) = head(&self.read(is.at))
                && place < olds.len()
                && !self.fits(&value, bound)
            {
                check.report(&kinds::GENERICS_CHANGED, &new, format!("takes fewer types for `{}`", is.name));
            }
            let variances = olds.get(place).and_then(|was| was.variance).zip(is.variance);
            if variances.is_some_and(|(was, is)| was != is && was != Variance::Invariant) {
                check.report(&kinds::GENERICS_CHANGED, &new, format!("no longer varies with `{}` as it did", is.name));
            }
            solved.insert(is.name.to_owned(), value);
        }
        solved
    }
}

struct Solver<'t, 's> {
    types: &'t Types<'s>,
    solved: Solution,
    is_more_general: bool,
}

impl Solver<'_, '_> {
    fn solve(&mut self, old: &Type, new: &Type) {
        match (old, new) {
            _ if let (VARIABLE_HEAD, [bound, Type::Named(name)]) = head(new) => {
                if name == OWN_CLASS || self.solved.contains_key(name) || !self.types.fits(old, bound) {
                    return;
                }
                let allowed = if let (VARIABLE_HEAD, [own, _]) = head(old) { own } else { old };
                self.is_more_general |= !self.types.fits(bound, allowed);
                self.solved.insert(name.clone(), old.clone());
            }
            (_, Type::Union(news)) => {
                let (kept, news): (Vec<_>, Vec<_>) = news.iter().partition(|new| old.members().contains(new));
                kept.iter().for_each(|member| self.solve(member, member));
                // Members go by their classes, and a bare variable takes those that are left.
                let mut olds: Vec<&Type> = old.members().iter().filter(|old| !kept.contains(old)).collect();
                let (bare, others): (Vec<&Type>, Vec<&Type>) = news.iter().partition(|it| head(it).0 == VARIABLE_HEAD);
                for new in others {
                    let namesake = olds.extract_if(.., |old| self.types.is_base(head(old).0, head(new).0)).next();
                    namesake.into_iter().for_each(|old| self.solve(old, new));
                }
                if let ([new], false) = (&bare[..], olds.is_empty()) {
                    self.solve(&Type::union(olds.into_iter().cloned()), new);
                }
            }
            (Type::Node { kind, parts: olds, .. }, Type::Node { kind: new_kind, parts: news, .. })
                if kind == new_kind && head(old).0 != VARIABLE_HEAD =>
            {
                olds.iter().zip(news).for_each(|(old, new)| self.solve(old, new))
            }
            _ => {}
        }
    }
}

pub(super) fn variable(name: &str, bound: Type) -> Type {
    applied(named(VARIABLE_HEAD), [bound, named(name)])
}

fn has_variable(found: &Type) -> bool {
    match found {
        Type::Union(parts) | Type::Node { parts, .. } => {
            head(found).0 == VARIABLE_HEAD || parts.iter().any(has_variable)
        }
        _ => false,
    }
}

pub(super) fn substitute(pattern: &Type, values: &Solution) -> Type {
    match pattern {
        _ if values.is_empty() => pattern.clone(),
        _ if let (VARIABLE_HEAD, [_, Type::Named(name)]) = head(pattern) => values.get(name).unwrap_or(pattern).clone(),
        Type::Union(members) => Type::union(members.iter().map(|member| substitute(member, values))),
        Type::Node { kind, text, bits, parts } => {
            let parts = parts.iter().map(|part| substitute(part, values)).collect();
            Type::Node { kind: *kind, text: text.clone(), bits: *bits, parts }
        }
        _ => pattern.clone(),
    }
}

/// Whether the method round a variable gives that as the type of `self`, or of the instances of `cls`.
pub(super) fn is_receiver_type(written: Definition) -> bool {
    let parameter = written.outward().find_map(|outer| outer.child(PARAMETER));
    let is_receiver =
        |it: &Definition| it.child(PARAMETER_NAME).is_some_and(|it| it.tree().has(it.node, Marks::RECEIVER));
    let annotation = parameter.filter(is_receiver).and_then(|receiver| receiver.child(ANNOTATION));
    let mut names =
        annotation.into_iter().flat_map(|it| it.subtree()).filter(|it| matches!(it.kind(), NAME | ATTRIBUTE));
    let is_class = |name: &Definition| {
        matches!(name.text(), "type" | "Type") || name.parent().is_some_and(|it| it.kind() == ATTRIBUTE)
    };
    names.find(|name| !is_class(name)).is_some_and(|name| name.text() == written.text())
}

/// By a base, whether that is old, and a variable's name: its argument. One that is left out is `Any`.
#[derive(Default)]
pub(super) struct Arguments<'s>(HashMap<(Node, bool, &'s str), Option<Definition<'s>>>);

impl<'s> Arguments<'s> {
    pub fn of(classes: [&Class<'s>; 2]) -> Arguments<'s> {
        let mut arguments = HashMap::default();
        for written in classes.into_iter().flat_map(|class| &class.line).flat_map(|&class| bases(class)) {
            let Some(base) = base_class(written) else { continue };
            let given = subscripts(written);
            for (place, TypeVariable { name, default, .. }) in variables(base).into_iter().enumerate() {
                arguments
                    .entry((base.symbol(), base.side.is_old, name))
                    .or_insert(given.get(place).copied().or(default));
            }
        }
        Arguments(arguments)
    }

    /// The argument for a name, if that is a variable of the base that it stands in.
    pub fn get(&self, name: Definition<'s>) -> Option<Option<Definition<'s>>> {
        let name = Some(name).filter(|name| name.kind() == NAME && !self.0.is_empty())?;
        let (Node { file, symbol }, is_old) = (name.symbol(), name.side.is_old);
        let holders = [symbol, name.side.graph.sources.links(file).symbol(symbol).parent];
        holders.into_iter().find_map(|symbol| self.0.get(&(Node { file, symbol }, is_old, name.text()))).copied()
    }
}

/// The type variables of a class or an alias in order: as it or `Generic[…]` lists them, or else as they are named.
pub(super) fn variables(owner: Definition<'_>) -> Vec<TypeVariable<'_>> {
    let declared = scope(owner).children().filter_map(|parameter| parameter.child(TYPE_PARAMETER_NAME));
    let declared = declared.filter(|_| scope(owner).kind() == TYPE_SCOPE);
    let listed = bases(owner).filter(|&base| matches!(last_name(base), "Generic" | "Protocol"));
    let written = listed.chain(bases(owner)).flat_map(subscripts).chain(value_of(owner)).flat_map(|it| it.subtree());
    let mut found: Vec<TypeVariable> = Vec::new();
    for variable in declared.chain(written).filter_map(TypeVariable::named) {
        found.extend(found.iter().all(|known| known.name != variable.name).then_some(variable));
    }
    found
}
