//! Expressions.

use canontra_ir::{Draft, Kind, MOST_DEPTH, Mark, Marks, TOO_DEEP};
use ruff_python_ast::*;
use ruff_text_size::{Ranged, TextRange};

use crate::kinds::*;
use crate::lower::{Lowerer, flag};
use crate::names::ScopeKind;

impl<'a> Lowerer<'a> {
    /// Lowers an expression to one pending node.
    ///
    /// `a + b + …` and `a.b().c()…` are as deep on the left as they are long, so this walks down that
    /// side by a loop and builds the nodes on the way back.
    pub fn expression(&mut self, expression: &'a Expr) -> Draft {
        let start = self.tree.start();
        let base = self.chain.len();
        let mut head = expression;
        while let Some(left) = left_operand(head) {
            self.chain.push(head);
            head = left;
        }
        self.longest_chain = self.longest_chain.max(self.chain.len());
        loop {
            let node = self.link(start, head);
            match (self.chain.len() > base).then(|| self.chain.pop()).flatten() {
                Some(link) => head = link,
                None => return node,
            }
        }
    }

    pub fn expressions(&mut self, expressions: impl IntoIterator<Item = &'a Expr>) {
        for expression in expressions {
            self.expression(expression);
        }
    }

    /// Lowers an expression and marks its node.
    pub fn marked(&mut self, expression: &'a Expr, marks: Marks) -> Draft {
        let node = self.expression(expression);
        self.tree.mark(node, marks);
        node
    }

    /// Adds a node whose children are the expressions.
    pub fn node(&mut self, kind: Kind, children: impl IntoIterator<Item = &'a Expr>, range: TextRange) -> Draft {
        let start = self.tree.start();
        self.expressions(children);
        self.wrap(start, kind, range)
    }

    /// Lowers an expression whose [`left_operand`], if it has one, is pending since `start`.
    #[inline]
    fn link(&mut self, start: Mark, expression: &'a Expr) -> Draft {
        match expression {
            Expr::Name(name) => self.name_expression(name),
            Expr::Attribute(ExprAttribute { node_index: _, range, value: _, attr, ctx: _ }) => {
                self.wrap_word(start, ATTRIBUTE, attr, *range)
            }
            Expr::Call(call @ ExprCall { node_index: _, range_start: _, func, arguments }) => {
                self.arguments(arguments);
                let node = self.wrap(start, CALL, call.range());
                self.sightings.note_call(func, node);
                node
            }
            Expr::Subscript(ExprSubscript { node_index: _, range, value: _, slice, ctx: _ }) => {
                self.expression(slice);
                self.wrap(start, SUBSCRIPT, *range)
            }
            Expr::BinOp(ExprBinOp { node_index: _, range, left: _, op, right }) => {
                self.expression(right);
                self.wrap_bits(start, BINARY, bits::operator(*op), *range)
            }
            Expr::UnaryOp(ExprUnaryOp { node_index: _, range, op, operand }) => {
                self.expression(operand);
                self.wrap_bits(start, UNARY, bits::unary(*op), *range)
            }
            Expr::BoolOp(ExprBoolOp { node_index: _, range, op, values }) => match op {
                BoolOp::And => self.node(AND, values, *range),
                BoolOp::Or => self.node(OR, values, *range),
            },
            Expr::Compare(comparison) => self.comparison(comparison),
            Expr::Named(ExprNamed { node_index: _, range, target, value }) => {
                self.expression(value);
                self.target_as(WALRUS_NAME, target);
                self.wrap(start, WALRUS, *range)
            }
            Expr::If(conditional) => self.conditional(conditional),
            Expr::Lambda(lambda) => self.lambda(lambda),
            Expr::Await(ExprAwait { node_index: _, range, value }) => self.node(AWAIT, [&**value], *range),
            Expr::Yield(ExprYield { node_index: _, range, value }) => self.node(YIELD, value.as_deref(), *range),
            Expr::YieldFrom(ExprYieldFrom { node_index: _, range, value }) => self.node(YIELD_FROM, [&**value], *range),
            Expr::Starred(ExprStarred { node_index: _, range, value, ctx: _ }) => {
                self.node(STARRED, [&**value], *range)
            }
            Expr::Slice(ExprSlice { node_index: _, range, lower, upper, step }) => {
                use bits::slice::{LOWER, STEP, UPPER};
                self.expressions([lower, upper, step].into_iter().filter_map(Option::as_deref));
                let parts = flag(lower.is_some(), LOWER) | flag(upper.is_some(), UPPER) | flag(step.is_some(), STEP);
                self.wrap_bits(start, SLICE, parts, *range)
            }
            Expr::Tuple(ExprTuple { node_index: _, range, elts, ctx: _, parenthesized: _ }) => {
                self.node(TUPLE, elts, *range)
            }
            Expr::List(ExprList { node_index: _, range, elts, ctx: _ }) => self.node(LIST, elts, *range),
            Expr::Set(ExprSet { node_index: _, range, elts }) => self.node(SET, elts, *range),
            Expr::Dict(ExprDict { node_index: _, range, items }) => {
                for DictItem { key, value } in items {
                    self.entry(key.as_ref(), value);
                }
                self.wrap(start, DICT, *range)
            }
            Expr::ListComp(ExprListComp { node_index: _, range, elt, generators }) => {
                self.comprehension(LIST_COMPREHENSION, generators, None, elt, *range)
            }
            Expr::SetComp(ExprSetComp { node_index: _, range, elt, generators }) => {
                self.comprehension(SET_COMPREHENSION, generators, None, elt, *range)
            }
            Expr::DictComp(ExprDictComp { node_index: _, range, key, value, generators }) => {
                self.comprehension(DICT_COMPREHENSION, generators, key.as_deref(), value, *range)
            }
            Expr::Generator(ExprGenerator { node_index: _, range, elt, generators, parenthesized: _ }) => {
                self.comprehension(GENERATOR, generators, None, elt, *range)
            }
            Expr::StringLiteral(string) => self.string_literal(string),
            Expr::BytesLiteral(bytes) => self.bytes_literal(bytes),
            Expr::FString(string) => self.f_string(string),
            Expr::TString(string) => self.t_string(string),
            Expr::NumberLiteral(number) => self.number(number),
            Expr::BooleanLiteral(ExprBooleanLiteral { node_index: _, range, value }) => {
                self.leaf(if *value { TRUE } else { FALSE }, *range)
            }
            Expr::NoneLiteral(ExprNoneLiteral { node_index: _, range }) => self.leaf(NONE, *range),
            Expr::EllipsisLiteral(ExprEllipsisLiteral { node_index: _, range }) => self.leaf(ELLIPSIS, *range),
            Expr::IpyEscapeCommand(ExprIpyEscapeCommand { node_index: _, range, kind: _, value: _ }) => {
                self.fail(*range, "an IPython command is not Python");
                self.leaf(NONE, *range)
            }
        }
    }

    #[inline]
    fn name_expression(&mut self, name: &'a ExprName) -> Draft {
        let ExprName { node_index: _, range, id, ctx } = name;
        match ctx {
            ExprContext::Load | ExprContext::Invalid => {
                let node = self.name(NAME, id, *range);
                self.note_read(name, node);
                node
            }
            ExprContext::Store => {
                let start = self.tree.start();
                let node = self.bind(STORE, id, *range);
                self.declare_variable(start, id, *range).unwrap_or(node)
            }
            ExprContext::Del => self.bind(UPDATE, id, *range),
        }
    }

    /// Lowers a target. If it is a name, it has the given kind and declares nothing.
    pub fn target_as(&mut self, kind: Kind, target: &'a Expr) -> Draft {
        match target.as_name_expr() {
            Some(ExprName { node_index: _, range, id, ctx: _ }) => self.bind(kind, id, *range),
            None => self.expression(target),
        }
    }

    /// Python evaluates `*values` before every keyword argument, wherever it stands.
    pub fn arguments(&mut self, arguments: &'a Arguments) {
        let Arguments { node_index: _, range: _, args, keywords } = arguments;
        self.expressions(args);
        for Keyword { node_index: _, range, arg, value } in keywords {
            let start = self.tree.start();
            self.expression(value);
            match arg {
                Some(name) => self.wrap_word(start, KEYWORD, name, *range),
                None => self.wrap(start, DOUBLE_STARRED, *range),
            };
        }
    }

    fn entry(&mut self, key: Option<&'a Expr>, value: &'a Expr) {
        match key {
            Some(key) => self.expressions([key, value]),
            None => drop(self.node(DOUBLE_STARRED, [value], value.range())),
        }
    }

    fn comparison(&mut self, comparison: &'a ExprCompare) -> Draft {
        let ExprCompare { node_index: _, range, left, ops, comparators } = comparison;
        let start = self.tree.start();
        self.expression(left);
        if let ([op], [right]) = (&**ops, &**comparators) {
            self.expression(right);
            return self.wrap_bits(start, COMPARE, bits::comparison(*op), *range);
        }
        for (op, operand) in ops.iter().zip(comparators) {
            let link = self.node(COMPARE_LINK, [operand], operand.range());
            self.tree.set_bits(link, bits::comparison(*op));
        }
        self.wrap(start, COMPARE_CHAIN, *range)
    }

    /// `a if p else b if q else c` is one branch with three cases.
    fn conditional(&mut self, first: &'a ExprIf) -> Draft {
        let start = self.tree.start();
        let mut conditional = first;
        let last = loop {
            let ExprIf { node_index: _, range: _, test, body, orelse } = conditional;
            let case = self.tree.start();
            self.marked(test, Marks::TEST);
            self.expression(body);
            self.wrap(case, CASE, body.range().cover(test.range()));
            match orelse.as_if_expr() {
                Some(next) => conditional = next,
                None => break &**orelse,
            }
        };
        self.node(CASE, [last], last.range());
        self.wrap(start, CONDITIONAL, first.range)
    }

    /// Lowers a comprehension as the loops and branches that it runs.
    fn comprehension(
        &mut self,
        kind: Kind,
        clauses: &'a [Comprehension],
        key: Option<&'a Expr>,
        element: &'a Expr,
        range: TextRange,
    ) -> Draft {
        let start = self.tree.start();
        let base = self.open_clauses.len();
        if base + clauses.len() > MOST_DEPTH as usize {
            self.fail(range, TOO_DEEP);
        }
        let mut outer = None;
        for Comprehension { node_index: _, range: _, target, iter, ifs, is_async: _ } in clauses {
            let loop_start = self.tree.start();
            let iterable = self.marked(iter, Marks::SETUP);
            if outer.is_none() {
                self.tree.mark(iterable, Marks::OUTER);
                outer = Some(self.enter(ScopeKind::Local));
            }
            self.node(NEXT, [target], target.range());
            self.open_clauses.push((loop_start, self.tree.start()));
            for test in ifs {
                self.marked(test, Marks::TEST);
            }
        }
        if kind == DICT_COMPREHENSION {
            self.entry(key, element);
        } else {
            self.expression(element);
        }
        for (index, clause) in clauses.iter().enumerate().rev() {
            let (loop_start, filter_start) = self.open_clauses[base + index];
            if !clause.ifs.is_empty() {
                self.wrap(filter_start, CASE, range);
                self.wrap(filter_start, IF, range);
            }
            self.wrap_bits(loop_start, FOR, flag(clause.is_async, bits::ASYNC), range);
        }
        self.open_clauses.truncate(base);
        if let Some(outer) = outer {
            self.leave(outer);
        }
        self.wrap(start, kind, range)
    }
}

/// The first operand of an expression that the parser builds by a loop.
#[inline]
fn left_operand(expression: &Expr) -> Option<&Expr> {
    match expression {
        Expr::Attribute(attribute) => Some(&attribute.value),
        Expr::Call(call) => Some(&call.func),
        Expr::Subscript(subscript) => Some(&subscript.value),
        Expr::BinOp(binary) => Some(&binary.left),
        _ => None,
    }
}
