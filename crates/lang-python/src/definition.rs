//! Functions, classes and `type` statements.

use canontra_ir::{Draft, Kind, Marks};
use ruff_python_ast::*;
use ruff_text_size::{Ranged, TextRange};

use crate::kinds::*;
use crate::lower::{Lowerer, flag};
use crate::names::{ScopeKind, is_class_private};
use crate::origins::Origin;
use crate::reflection::Exposers;
use crate::statement::range_of;

impl<'a> Lowerer<'a> {
    pub fn function(&mut self, function: &'a StmtFunctionDef) {
        let StmtFunctionDef {
            node_index: _,
            range,
            is_async,
            decorator_list,
            name,
            type_params,
            parameters,
            returns,
            body,
        } = function;
        let is_method = self.scope.kind == ScopeKind::Class;
        let has_receiver = is_method && !has_decorator(decorator_list, "staticmethod");
        let owner = self.open_documented(Some(self.scope.owner));
        let start = self.tree.start();
        self.decorators(decorator_list, name, Marks::OUTER);

        if let Some(type_params) = type_params {
            self.function_name(name);
            self.type_parameters(type_params);
        }
        let inner = self.tree.start();
        let bound = self.parameters(parameters, has_receiver, type_params.is_some());
        if let Some(returns) = returns {
            let node = self.annotation(RETURNS, returns);
            self.tree.mark(node, Marks::OUTER);
        }
        if type_params.is_none() {
            self.function_name(name);
        }

        let outer = self.enter(ScopeKind::Local);
        self.scope.exposers = bound;
        self.body(BODY, owner, body, *range);
        self.leave(outer);

        if type_params.is_some() {
            self.wrap(inner, FUNCTION_SCOPE, *range);
        }
        let kind = match (is_method, type_params.is_some()) {
            (false, false) => FUNCTION,
            (true, false) => METHOD,
            (false, true) => GENERIC_FUNCTION,
            (true, true) => GENERIC_METHOD,
        };
        let node = self.declare(start, kind, name, *range);
        self.tree.set_bits(node, flag(*is_async, bits::ASYNC));
        self.documented[owner].definition = Some(node);
        if is_method && has_decorator(decorator_list, "abstractmethod") {
            self.require_if_private(node, bits::required::ABSTRACT);
        }
    }

    fn function_name(&mut self, name: &Identifier) {
        let node = self.bind_identifier(ITEM_NAME, name);
        self.tree.mark(node, Marks::OUTER);
    }

    pub fn lambda(&mut self, lambda: &'a ExprLambda) -> Draft {
        let ExprLambda { node_index: _, range, parameters, body } = lambda;
        let start = self.tree.start();
        let bound = parameters.as_ref().map(|parameters| self.parameters(parameters, false, false));
        let outer = self.enter(ScopeKind::Local);
        self.scope.exposers = bound.unwrap_or_default();
        let body_start = self.tree.start();
        self.node(RETURN, [&**body], body.range());
        self.wrap(body_start, BODY, body.range());
        self.leave(outer);
        self.wrap(start, LAMBDA, *range)
    }

    pub fn class(&mut self, class: &'a StmtClassDef) {
        let StmtClassDef { node_index: _, range, decorator_list, name, type_params, arguments, body } = class;
        let owner = self.open_documented(Some(self.scope.owner));
        let start = self.tree.start();
        self.decorators(decorator_list, name, Marks::empty());

        let inner = self.tree.start();
        if let Some(type_params) = type_params {
            // Versions of Python disagree on how these are mangled in the class's header.
            self.tree.pins.all |= type_params.iter().any(|parameter| is_class_private(parameter.name()));
            self.type_parameters(type_params);
        }
        if let Some(arguments) = arguments {
            self.arguments(arguments);
        }
        let outer = self.enter(ScopeKind::Class);
        self.scope.class = name.trim_start_matches('_');
        self.scope.is_dataclass = has_decorator(decorator_list, "dataclass");
        self.body(CLASS_BODY, owner, body, *range);
        self.leave(outer);
        if type_params.is_some() {
            self.wrap(inner, TYPE_SCOPE, *range);
        }

        // Only a module's class is surely what its name means wherever no other binding hides it.
        let origin = if self.scope.kind == ScopeKind::Module { Origin::Class(owner as u32) } else { Origin::Unknown };
        self.bind_to(origin, ITEM_NAME, name, name.range);
        self.documented[owner].definition = Some(self.declare(start, CLASS, name, *range));
    }

    fn body(&mut self, kind: Kind, owner: usize, statements: &'a [Stmt], definition: TextRange) {
        let start = self.tree.start();
        self.scope.owner = owner;
        self.documented_suite(statements);
        self.documented[owner].body = Some(self.wrap(start, kind, range_of(statements).unwrap_or(definition)));
    }

    pub fn type_statement(&mut self, statement: &'a StmtTypeAlias) {
        let StmtTypeAlias { node_index: _, range, name, type_params, value } = statement;
        let start = self.tree.start();
        if let Some(type_params) = type_params {
            self.type_parameters(type_params);
        }
        self.annotation(ANNOTATION, value);
        self.wrap(start, TYPE_SCOPE, *range);
        self.target_as(ITEM_NAME, name);
        self.declare(start, TYPE_STATEMENT, name.as_name_expr().map_or("", |name| &name.id), *range);
    }

    /// Shows in the type contract that clients must supply a member, if that does not show itself.
    pub fn require_if_private(&mut self, member: Draft, how: u32) {
        if !self.tree.marks(member).contains(Marks::PUBLIC) {
            let fact = self.tree.leaf(REQUIRED_MEMBER, self.tree.span(member));
            self.tree.set_text(fact, self.tree.text(member));
            self.tree.set_bits(fact, how);
        }
    }

    fn decorators(&mut self, decorators: &'a [Decorator], name: &Identifier, marks: Marks) {
        for (index, Decorator { node_index: _, range, expression }) in decorators.iter().enumerate() {
            let node = self.node(DECORATOR, [expression], *range);
            self.tree.mark(node, marks);
            self.comments_before(decorators.get(index + 1).map_or(name.start(), Ranged::start));
        }
    }

    /// Lowers parameters while the walk is still in the scope outside, where their defaults and
    /// annotations are. Returns the builtins that the parameters hide.
    fn parameters(&mut self, parameters: &'a Parameters, has_receiver: bool, is_generic: bool) -> Exposers {
        use bits::parameter::*;
        let Parameters { node_index: _, range: _, posonlyargs, args, vararg, kwonlyargs, kwarg } = parameters;
        let fixed = |list: &'a [ParameterWithDefault], how| {
            list.iter().map(move |ParameterWithDefault { node_index: _, range, parameter, default }| {
                (how, parameter, default.as_deref(), *range)
            })
        };
        let variadic = |one: Option<&'a Parameter>, how| one.map(|parameter| (how, parameter, None, parameter.range));
        let all = fixed(posonlyargs, POSITIONAL_ONLY)
            .chain(fixed(args, ORDINARY))
            .chain(variadic(vararg.as_deref(), VAR_POSITIONAL))
            .chain(fixed(kwonlyargs, KEYWORD_ONLY))
            .chain(variadic(kwarg.as_deref(), VAR_KEYWORD));

        let mut bound = Exposers::default();
        for (index, (how, parameter, default, range)) in all.enumerate() {
            let Parameter { node_index: _, range: _, name, annotation } = parameter;
            let start = self.tree.start();
            if let Some(default) = default {
                // A default is outside the type parameters' scope too.
                self.marked(default, if is_generic { Marks::OUTER } else { Marks::empty() });
                let node = self.wrap(start, DEFAULT, default.range());
                self.tree.mark(node, Marks::OUTER);
            }
            if let Some(annotation) = annotation {
                let node = self.annotation(ANNOTATION, annotation);
                self.tree.mark(node, Marks::OUTER);
            }
            let node = self.name(PARAMETER_NAME, name, name.range);
            self.origins.record(self.tree.text(node), Origin::Unknown, true);
            bound.bind(name, false);
            if matches!(how, ORDINARY | KEYWORD_ONLY) {
                self.tree.mark(node, Marks::KEYWORD);
            }
            if has_receiver && index == 0 && matches!(how, ORDINARY | POSITIONAL_ONLY) {
                self.tree.mark(node, Marks::RECEIVER);
            }
            self.wrap_bits(start, PARAMETER, how, range);
        }
        bound
    }

    fn type_parameters(&mut self, parameters: &'a TypeParams) {
        use bits::type_parameter::*;
        let TypeParams { node_index: _, range: _, type_params } = parameters;
        for parameter in type_params {
            let (range, name, bound, default, form) = match parameter {
                TypeParam::TypeVar(TypeParamTypeVar { node_index: _, range, name, bound, default }) => {
                    (range, name, bound.as_deref(), default, flag(bound.is_some(), BOUND))
                }
                TypeParam::TypeVarTuple(TypeParamTypeVarTuple { node_index: _, range, name, default }) => {
                    (range, name, None, default, TUPLE)
                }
                TypeParam::ParamSpec(TypeParamParamSpec { node_index: _, range, name, default }) => {
                    (range, name, None, default, PARAMETERS)
                }
            };
            let start = self.tree.start();
            let were_seen = std::mem::replace(&mut self.names_are_seen, true);
            let node = self.name(TYPE_PARAMETER_NAME, name, name.range);
            self.origins.record(self.tree.text(node), Origin::Unknown, self.scope.in_function);
            self.names_are_seen = were_seen;
            for limit in bound.into_iter().chain(default.as_deref()) {
                self.annotation(ANNOTATION, limit);
            }
            self.wrap_bits(start, TYPE_PARAMETER, form, *range);
        }
    }
}

/// Whether a decorator is spelled with this last name. That is enough for what only shapes a signature.
fn has_decorator(decorators: &[Decorator], name: &str) -> bool {
    decorators.iter().any(|decorator| match helpers::map_callable(&decorator.expression) {
        Expr::Name(found) => found.id == name,
        Expr::Attribute(found) => found.attr.id == name,
        _ => false,
    })
}
