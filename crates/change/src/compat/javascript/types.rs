//! TypeScript's types as values, read off the tree.
//!
//! Reading stops at a name, an object and a function. Those are opened when they are compared, so a recursive
//! type is a finite value.

use std::rc::Rc;

use canontra_graph::links::FILE;
use canontra_graph::{Reach, type_detail};
use canontra_ir::{Kind, Node};
use canontra_lang_javascript::bits;
use canontra_lang_javascript::kinds::*;

use super::assigned::is_constructor_function;
use super::shapes::Shape;
use super::{evaluate, platform, values};
use crate::compat::side::Definition;

/// A type with more `[]` and `[K]` after it than this is not evaluated.
const MOST_SUFFIXES: usize = 100;

#[derive(Clone)]
pub(super) enum Type<'s> {
    /// It is not written, and takes a compiler to work out.
    Inferred,
    /// `string`, `any`, `null` and the like.
    Keyword(Kind),
    /// The keyword that it widens to, and its value.
    Literal(Kind, Rc<str>),
    /// `never` has no members.
    Union(Types<'s>),
    Intersection(Types<'s>),
    /// An array is a tuple of one rest element.
    List {
        is_readonly: bool,
        elements: Rc<[Element<'s>]>,
    },
    /// A type parameter, with its constraint.
    Variable(u32, Option<Rc<Type<'s>>>),
    Declared(Declared<'s>),
    /// A type from outside the tree, and its arguments.
    Outside(Rc<str>, Types<'s>),
    /// Its overloads.
    Function(Rc<[Written<'s>]>),
    /// A type literal, an object literal or an object pattern.
    Object(Written<'s>),
    /// The object that a class, an enum, a namespace or a function with members is.
    Value(Rc<[Definition<'s>]>),
    /// What a utility type made of an object.
    Computed(Rc<Shape<'s>>),
    /// Any other syntax, such as a conditional type: its kind, what else tells it apart, and its operands.
    Operator(Kind, Rc<str>, Types<'s>),
}

pub(super) type Types<'s> = Rc<[Type<'s>]>;

#[derive(Clone)]
pub(super) struct Element<'s> {
    pub ty: Type<'s>,
    pub is_optional: bool,
    pub is_rest: bool,
}

/// A class, interface, alias or enum of the tree.
#[derive(Clone)]
pub(super) struct Declared<'s> {
    /// The declarations that merge into it. There is at least one.
    pub parts: Rc<[Definition<'s>]>,
    /// As many as were written.
    pub arguments: Types<'s>,
}

/// A node, with what the type parameters round it stand for.
#[derive(Clone)]
pub(super) struct Written<'s> {
    pub at: Definition<'s>,
    /// Each by the node that declares it. `this` goes by the root.
    bound: Rc<Vec<(Node, Type<'s>)>>,
    /// How many values' names led here.
    pub depth: u32,
}

/// The mark of a mapped type that only copies members, as `{ [K in keyof T]?: T[K] }` does.
pub(super) const COPY: &str = "copy";

/// The number of the variable that `this` is.
pub(super) const THIS_VARIABLE: u32 = u32::MAX;

impl<'s> Type<'s> {
    pub fn union(members: impl IntoIterator<Item = Type<'s>>) -> Type<'s> {
        let mut flat: Vec<Type> = members.into_iter().flat_map(|member| member.members().to_vec()).collect();
        if flat.iter().any(|member| matches!(member, Type::Inferred)) {
            return Type::Inferred;
        }
        let keywords: Vec<Kind> = flat.iter().filter_map(Type::keyword).collect();
        flat.retain(|member| !matches!(member, Type::Literal(wider, _) if keywords.contains(wider)));
        flat.dedup_by(|a, b| a.keyword().is_some() && a.keyword() == b.keyword());
        if flat.len() == 1 { flat.remove(0) } else { Type::Union(flat.into()) }
    }

    pub fn array(ty: Type<'s>, is_readonly: bool) -> Type<'s> {
        Type::List { is_readonly, elements: [Element { ty, is_optional: false, is_rest: true }].into() }
    }

    /// The members of a union, or the type alone.
    pub fn members(&self) -> &[Type<'s>] {
        if let Type::Union(members) = self { members } else { std::slice::from_ref(self) }
    }

    pub fn keyword(&self) -> Option<Kind> {
        if let Type::Keyword(kind) = self { Some(*kind) } else { None }
    }

    /// The name of a named type, and else nothing.
    pub fn name(&self) -> &str {
        match self {
            Type::Declared(declared) => declared.name(),
            Type::Outside(name, _) => name,
            _ => "",
        }
    }

    pub fn or_undefined(&self) -> Type<'s> {
        match self.keyword() {
            Some(ANY_TYPE | UNKNOWN_TYPE) => self.clone(),
            _ => Type::union([self.clone(), Type::Keyword(UNDEFINED_TYPE)]),
        }
    }

    pub fn is_promise(&self) -> bool {
        matches!(self, Type::Outside(name, _) if &**name == "Promise")
    }

    pub fn is_anonymous_object(&self) -> bool {
        matches!(self, Type::Function(_) | Type::Object(_) | Type::Value(_) | Type::Computed(_))
    }

    pub fn is_object(&self) -> bool {
        match self {
            Type::Declared(declared) => !matches!(declared.kind(), TYPE_ALIAS | ENUM),
            _ => self.is_anonymous_object() || matches!(self, Type::Intersection(_)),
        }
    }
}

impl<'s> Declared<'s> {
    /// The type among some declarations of one name, if there is one. A class comes first.
    pub fn of(declarations: &[Definition<'s>]) -> Option<Declared<'s>> {
        let is_type = |part: &Definition| is_class(part) || matches!(part.kind(), INTERFACE | TYPE_ALIAS | ENUM);
        let mut parts: Vec<Definition> = declarations.iter().copied().filter(is_type).collect();
        parts.sort_by_key(|part| !is_class(part));
        // Other files may add to it with `declare module`.
        let added = parts.first().map(Definition::attached).unwrap_or_default();
        parts.extend(added.into_iter().filter(|part| part.kind() == INTERFACE));
        (!parts.is_empty()).then(|| Declared { parts: parts.into(), arguments: [].into() })
    }

    pub fn kind(&self) -> Kind {
        self.parts[0].kind()
    }

    pub fn is_class(&self) -> bool {
        is_class(&self.parts[0])
    }

    /// The name that it is declared with, which need not be the one that it is exported under.
    pub fn name(&self) -> &'s str {
        let first = self.parts[0];
        first.children().take(2).find(is_binding).unwrap_or(first).text()
    }

    pub fn with(&self, arguments: impl Into<Types<'s>>) -> Declared<'s> {
        Declared { parts: self.parts.clone(), arguments: arguments.into() }
    }

    /// The node of its first part that has the type parameters.
    pub fn header(&self) -> Written<'s> {
        Written::new(values::class_or_self(self.parts[0]))
    }

    /// One of its parts, with the arguments in place.
    pub fn open(&self, part: Definition<'s>) -> Written<'s> {
        self.open_at(part, 0)
    }

    pub fn open_at(&self, part: Definition<'s>, depth: u32) -> Written<'s> {
        let this = Type::Variable(THIS_VARIABLE, Some(Rc::new(Type::Declared(self.clone()))));
        Written::reached(values::class_or_self(part), depth).bind(Node::ROOT, this).apply(&self.arguments)
    }
}

fn is_class(part: &Definition) -> bool {
    matches!(part.kind(), CLASS | CLASS_VARIABLE) || is_constructor_function(*part)
}

pub(super) fn is_binding(node: &Definition) -> bool {
    node.tree().role(node.node).name.is_some_and(|name| name.binds.is_some())
}

pub(super) fn is_untyped(node: Definition) -> bool {
    node.side.graph.sources.language(node.symbol().file) == Some("javascript")
}

/// A node's children, less comments and keywords.
pub(super) fn operands<'s>(node: Definition<'s>) -> impl Iterator<Item = Definition<'s>> + use<'s> {
    node.children().filter(|child| !matches!(child.kind(), COMMENT | KEYWORD))
}

/// The declarations that a dotted path or an `import("…")` type names.
pub(super) fn lookup<'s>(path: Definition<'s>) -> Vec<Definition<'s>> {
    let (graph, owner) = (path.side.graph, path.symbol());
    let meaning = match path.child(MODULE_NAME) {
        Some(module) => {
            let (links, spelled) = (graph.sources.links(owner.file), format!("{}.{}", module.text(), path.text()));
            let mention = links.mentions_of(owner.symbol).iter().find(|mention| links.spell(mention.path) == spelled);
            mention.map_or(&[][..], |mention| graph.meaning(owner.file, mention.path))
        }
        None => path.meaning(),
    };
    best_typed(path.side.definitions(meaning))
}

/// Of one name's declarations, each of those that the compiler would read: declaration files come before code.
pub(super) fn best_typed(mut declarations: Vec<Definition>) -> Vec<Definition> {
    let detail = |declaration: &Definition| type_detail(declaration.side.graph.sources, declaration.symbol().file);
    let best = declarations.iter().map(detail).max();
    declarations.retain(|declaration| Some(detail(declaration)) == best);
    declarations.sort_by_key(Definition::symbol);
    declarations.dedup_by_key(|declaration| declaration.symbol());
    declarations
}

/// The declarations that hold what a dotted path names, as an enum holds its members.
pub(super) fn holders<'s>(path: Definition<'s>) -> Vec<Definition<'s>> {
    let within = path.meaning().iter().filter(|used| used.reach == Reach::Within && used.node.symbol != FILE);
    within.filter_map(|used| path.side.definition(used.node)).collect()
}

impl<'s> Written<'s> {
    pub fn new(at: Definition<'s>) -> Written<'s> {
        Written::reached(at, 0)
    }

    /// A declaration that some values' names led to.
    pub fn reached(at: Definition<'s>, depth: u32) -> Written<'s> {
        Written { at, bound: Rc::default(), depth }
    }

    /// Another node in the same scope.
    pub fn to(&self, at: Definition<'s>) -> Written<'s> {
        Written { at, ..self.clone() }
    }

    pub fn at_depth(&self, depth: u32) -> Written<'s> {
        Written { depth: depth.max(self.depth), ..self.clone() }
    }

    pub fn deeper(&self) -> Written<'s> {
        self.at_depth(self.depth + 1)
    }

    pub fn bind(mut self, declaration: Node, ty: Type<'s>) -> Written<'s> {
        Rc::make_mut(&mut self.bound).push((declaration, ty));
        self
    }

    pub fn type_parameters(&self) -> Vec<Definition<'s>> {
        self.at.children().filter(|child| child.kind() == TYPE_PARAMETER).collect()
    }

    /// Gives its own type parameters some arguments, and the rest their defaults.
    pub fn apply(&self, arguments: &[Type<'s>]) -> Written<'s> {
        self.type_parameters().into_iter().enumerate().fold(self.clone(), |scope, (place, parameter)| {
            let argument = arguments.get(place).cloned().or_else(|| scope.under(parameter, TYPE_DEFAULT));
            scope.bind(parameter.node.next(), argument.unwrap_or(Type::Inferred))
        })
    }

    /// What its own type parameters stand for.
    pub fn arguments(&self) -> Vec<Type<'s>> {
        let argument = |parameter: Definition| self.bound_to(parameter.node.next()).unwrap_or(Type::Inferred);
        self.type_parameters().into_iter().map(argument).collect()
    }

    fn bound_to(&self, declaration: Node) -> Option<Type<'s>> {
        self.bound.iter().rfind(|(node, _)| *node == declaration).map(|(_, ty)| ty.clone())
    }

    pub fn this(&self) -> Type<'s> {
        self.bound_to(Node::ROOT).unwrap_or(Type::Variable(THIS_VARIABLE, None))
    }

    /// The type in a node's child of some kind, such as its annotation.
    pub fn under(&self, node: Definition<'s>, kind: Kind) -> Option<Type<'s>> {
        operands(node.child(kind)?).next().map(|ty| self.read(ty))
    }

    /// Reads a type that is written in this scope.
    pub fn read(&self, node: Definition<'s>) -> Type<'s> {
        let parts = || operands(node).map(|part| self.read(part));
        let first = operands(node).next().unwrap_or(node);
        match node.kind() {
            NEVER_TYPE => Type::union([]),
            THIS_TYPE => self.this(),
            kind @ (ANY_TYPE | BIGINT_TYPE | BOOLEAN_TYPE | NULL_TYPE | NUMBER_TYPE | OBJECT_TYPE | STRING_TYPE
            | SYMBOL_TYPE | UNDEFINED_TYPE | UNKNOWN_TYPE | VOID_TYPE) => Type::Keyword(kind),
            _ if let Some(literal) = values::literal(node) => literal,
            UNION_TYPE => Type::union(parts()),
            INTERSECTION_TYPE => Type::Intersection(parts().collect()),
            ARRAY_TYPE | INDEXED_TYPE if suffixes(node).nth(MOST_SUFFIXES).is_some() => self.long_chain(node),
            ARRAY_TYPE => Type::array(self.read(first), false),
            TUPLE_TYPE => {
                Type::List { is_readonly: false, elements: operands(node).flat_map(|it| self.elements(it)).collect() }
            }
            READONLY_TYPE => match self.read(first) {
                Type::List { elements, .. } => Type::List { is_readonly: true, elements },
                other => other,
            },
            FUNCTION_TYPE => Type::Function([self.to(node)].into()),
            TYPE_LITERAL | CONSTRUCTOR_TYPE => Type::Object(self.to(node)),
            TYPE_NAME | MEMBER | IMPORT_TYPE => self.reference(node, node),
            GENERIC_TYPE => self.reference(first, node),
            TYPEOF_TYPE if let Some(schema) = values::schema(node) => schema,
            TYPEOF_TYPE if let Some(ty) = values::queried(self, first) => ty,
            TYPEOF_TYPE => Type::Operator(TYPEOF_TYPE, outside_name(first).into(), self.type_arguments(node)),
            BIND_INFERRED | BIND_TYPE_PARAMETER => self.parameter(node).unwrap_or(Type::Inferred),
            MAPPED_TYPE if let Some(record) = self.record(node) => record,
            _ => self.operator(node),
        }
    }

    /// `{ [_ in K]: T }` is `Record<K, T>`, unless it takes modifiers from the object that its keys are of.
    fn record(&self, mapped: Definition<'s>) -> Option<Type<'s>> {
        let [key, keys, value] = operands(mapped).collect::<Vec<_>>()[..] else { return None };
        let keys = operands(keys).next().filter(|it| it.kind() != KEYOF_TYPE && value.kind() == ANNOTATION)?;
        let is_of_object = |keys: &Type| matches!(keys, Type::Variable(_, Some(bound)) if matches!(**bound, Type::Operator(KEYOF_TYPE, ..)));
        let is_plain = !value.subtree().any(|part| part.kind() == TYPE_NAME && part.text() == key.text());
        let keys = is_plain.then(|| self.read(keys)).filter(|keys| !is_of_object(keys))?;
        Some(Type::Outside("Record".into(), [keys, self.under(mapped, ANNOTATION)?].into()))
    }

    /// `T[]["a"]…` is as deep as it is long, so a very long one is read flat, and fits only its like.
    fn long_chain(&self, node: Definition<'s>) -> Type<'s> {
        let form: String = suffixes(node).map(|it| if it.kind() == ARRAY_TYPE { '*' } else { '.' }).collect();
        let indexes = suffixes(node).flat_map(|suffix| operands(suffix).skip(1));
        let base = suffixes(node).last().and_then(|innermost| operands(innermost).next());
        Type::Operator(ARRAY_TYPE, form.into(), indexes.chain(base).map(|part| self.read(part)).collect())
    }

    /// What a name that is given the type arguments in `holder` means.
    pub fn reference(&self, name: Definition<'s>, holder: Definition<'s>) -> Type<'s> {
        if let Some(argument) = self.parameter(name) {
            return argument;
        }
        let arguments = self.type_arguments(holder);
        if let Some(declared) = Declared::of(&lookup(name)) {
            return Type::Declared(declared.with(arguments));
        }
        match (&*outside_name(name), &*arguments) {
            _ if let Some(member) = evaluate::enum_member(name) => member,
            ("Array", [element]) => Type::array(element.clone(), false),
            ("ReadonlyArray", [element]) => Type::array(element.clone(), true),
            (name, _) => Type::Outside(name.into(), arguments),
        }
    }

    fn parameter(&self, name: Definition<'s>) -> Option<Type<'s>> {
        let bindings = name.file.analysis.bindings();
        self.bound_to(bindings[bindings.of(name.node)?].declaration)
    }

    pub fn type_arguments(&self, holder: Definition<'s>) -> Types<'s> {
        holder.child(TYPE_ARGUMENTS).into_iter().flat_map(operands).map(|argument| self.read(argument)).collect()
    }

    fn elements(&self, node: Definition<'s>) -> Vec<Element<'s>> {
        let inner = operands(node).next().unwrap_or(node);
        let mut elements = match node.kind() {
            NAMED_ELEMENT | OPTIONAL_ELEMENT => self.elements(inner),
            SPREAD => evaluate::spread(self.read(inner)),
            _ => vec![Element { ty: self.read(node), is_optional: false, is_rest: false }],
        };
        if node.kind() == OPTIONAL_ELEMENT || (node.kind() == NAMED_ELEMENT && node.bits() & bits::OPTIONAL != 0) {
            elements.iter_mut().for_each(|element| element.is_optional = true);
        }
        elements
    }

    /// Syntax that is only ever equal to the same syntax. The variables that it binds go by their order.
    fn operator(&self, node: Definition<'s>) -> Type<'s> {
        let (tree, bindings) = (node.tree(), node.file.analysis.bindings());
        let mut scope = self.clone();
        if matches!(node.kind(), INFER_SCOPE | MAPPED_TYPE) {
            let outer = self.bound.iter().filter(|(_, ty)| matches!(ty, Type::Operator(BIND_INFERRED, ..))).count();
            let is_own = |&inner: &Node| bindings.of(inner).is_some_and(|id| bindings[id].scope == node.node);
            let names = tree.subtree(node.node).filter(|&inner| is_binding(&node.at(inner))).filter(is_own);
            for (place, name) in (outer..).zip(names) {
                scope = scope.bind(name, Type::Operator(BIND_INFERRED, place.to_string().into(), [].into()));
            }
        }
        let mark = match (node.kind(), bindings.of(node.node)) {
            (QUERIED_NAME, Some(parameter)) => bindings[parameter].position.to_string(),
            (MAPPED_TYPE, _) if is_copy(node) == Some(true) => COPY.to_owned(),
            (ADDED_MODIFIER, _) => (node.bits() & !bits::OTHER_FORM).to_string(),
            _ => format!("{}{}", node.bits(), node.text()),
        };
        Type::Operator(node.kind(), mark.into(), operands(node).map(|part| scope.read(part)).collect())
    }
}

fn is_copy(mapped: Definition) -> Option<bool> {
    let [key, keys, value, ..] = operands(mapped).collect::<Vec<_>>()[..] else { return None };
    let object = keys.child(KEYOF_TYPE)?.child(TYPE_NAME)?;
    let indexed = value.child(INDEXED_TYPE).filter(|_| value.kind() == ANNOTATION)?;
    Some(operands(indexed).map(|it| (it.kind(), it.text())).eq([object, key].map(|it| (TYPE_NAME, it.text()))))
}

/// One spelling for a name from outside, however it is imported.
pub(super) fn outside_name(name: Definition) -> String {
    let imported = name.child(MODULE_NAME).map(|module| format!("{}.{}", module.text(), name.text()));
    let path = imported.or_else(|| name.passed_on()).or_else(|| name.imported_name()).unwrap_or_else(|| name.quote());
    platform::respelled(&path)
}

/// The `[]` and `[K]` that a type ends with, last first.
fn suffixes(node: Definition<'_>) -> impl Iterator<Item = Definition<'_>> {
    node.subtree().take_while(|part| matches!(part.kind(), ARRAY_TYPE | INDEXED_TYPE))
}
