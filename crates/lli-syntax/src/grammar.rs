//! The states that read tokens.
//!
//! A transition is the next state, the [`Role`] of the token, a new role for the token before it, and the
//! [`Kind`] of the statement that ends here. Each of the last three may be 0.

use crate::Token::{self, *};
use crate::automaton::{Automaton, State};

lli_isa::numbered! {
    /// What a token is to its statement.
    Role {
        /// The name that the statement declares.
        Declared = 1 "declared",
        /// A value that is assigned, a parameter, or what a contract's clause binds or produces.
        Result = 2 "result",
        /// The name of an op or a routine, or the `end` of one.
        Op = 3 "op",
        /// An operand, a constant's value, a declared shape, or a stage's argument.
        Operand = 4 "operand",
        /// What stands in brackets after the token before.
        Index = 5 "index",
        /// A weight's key.
        Key = 6 "key",
        /// A shape that a routine returns.
        Returned = 7 "returned",
    }
}

lli_isa::numbered! {
    /// A kind of statement.
    Kind {
        Forall = 1 "forall",
        Stage = 2 "stage",
        Verify = 3 "verify",
        Layout = 4 "layout",
        Dim = 5 "dim",
        Const = 6 "const",
        Shape = 7 "shape",
        Input = 8 "input",
        Weight = 9 "weight",
        Output = 10 "output",
        Cache = 11 "cache",
        Scratch = 12 "scratch",
        Routine = 13 "routine",
        Label = 14 "label",
        Instruction = 15 "instruction",
        End = 16 "end",
    }
}

const SHAPE_NAME: &[Token] = &[Name, Starred];
const ATOM: &[Token] = &[Name, Integer, Float];
const MEMORIES: [(Token, Kind); 5] = [
    (Input, Kind::Input),
    (Weight, Kind::Weight),
    (Output, Kind::Output),
    (Cache, Kind::Cache),
    (Scratch, Kind::Scratch),
];

/// Adds the states, and returns the first.
pub(crate) fn add(automaton: &mut Automaton) -> State {
    let mut grammar = Grammar(automaton);
    // A file is its contract, its layout, and then declarations and routines. It may start at any of them.
    let [opening, layout, top, body] = grammar.0.states();
    for state in [opening, layout, top, body] {
        grammar.link(&[state], Newline, state);
    }
    grammar.link(&[top], Finish, top);
    grammar.declarations(top);
    grammar.routine(top, body);
    grammar.body(top, body);

    let at = grammar.signs(&[layout], &[Layout]);
    let at = grammar.field(&[at], &[Name], Role::Operand);
    grammar.finish(&[at], Newline, Kind::Layout, top);
    grammar.0.inherit(layout, top);

    grammar.contract(opening, layout);
    grammar.0.inherit(opening, layout);
    opening
}

struct Grammar<'a>(&'a mut Automaton);

impl Grammar<'_> {
    /// `dim N = 4`, `const E = 1e-5`, `shape Row = f32[N]`, `weight w : Row = "key"`
    fn declarations(&mut self, top: State) {
        for (keyword, kind, values) in [(Dim, Kind::Dim, &ATOM[..2]), (Const, Kind::Const, ATOM)] {
            let at = self.declared(top, keyword, &[Name], Equals);
            let at = self.field(&[at], values, Role::Operand);
            self.finish(&[at], Newline, kind, top);
        }
        let at = self.declared(top, Shape, SHAPE_NAME, Equals);
        let ends = self.indexed(&[at], SHAPE_NAME, Role::Operand);
        self.finish(&ends, Newline, Kind::Shape, top);

        for (keyword, kind) in MEMORIES {
            let at = self.declared(top, keyword, &[Name], Colon);
            let ends = self.indexed(&[at], SHAPE_NAME, Role::Operand);
            self.finish(&ends, Newline, kind, top);
            if keyword == Weight {
                let at = self.signs(&ends, &[Equals]);
                let at = self.field(&[at], &[Text], Role::Key);
                self.finish(&[at], Newline, kind, top);
            }
        }
    }

    /// `routine f(x: Row, n: u32) -> (Row, u32)`
    fn routine(&mut self, top: State, body: State) {
        let open = self.declared(top, Routine, &[Name], Open);
        let next = self.0.state();
        let at = self.field(&[open, next], &[Name], Role::Result);
        let at = self.signs(&[at], &[Colon]);
        let [bare, sized] = self.indexed(&[at], SHAPE_NAME, Role::Operand);
        self.link(&[bare, sized], Comma, next);
        let closed = self.signs(&[open, bare, sized], &[Close]);

        let arrow = self.signs(&[closed], &[Arrow]);
        let [bare, sized] = self.indexed(&[arrow], SHAPE_NAME, Role::Returned);
        let next = self.signs(&[arrow], &[Open]);
        let listed = self.indexed(&[next], SHAPE_NAME, Role::Returned);
        self.link(&listed, Comma, next);
        let listed = self.signs(&listed, &[Close]);
        self.finish(&[closed, bare, sized, listed], Newline, Kind::Routine, body);
    }

    /// `again:`, `a, b = op x, table[i]`, `end`
    fn body(&mut self, top: State, body: State) {
        let at = self.field(&[body], &[End], Role::Op);
        self.finish(&[at], Newline, Kind::End, top);

        // A line's first name is taken for an op, until what follows it says otherwise.
        let first = self.field(&[body], &[Name], Role::Op);
        let [label, comma, equals, next] = self.0.states();
        self.retag(first, Colon, Role::Declared, label);
        self.finish(&[label], Newline, Kind::Label, body);

        self.retag(first, Comma, Role::Result, comma);
        self.retag(first, Equals, Role::Result, equals);
        let result = self.field(&[comma], &[Name], Role::Result);
        self.link(&[result], Comma, comma);
        self.link(&[result], Equals, equals);

        let op = self.field(&[equals], &[Name], Role::Op);
        let [bare, indexed] = self.indexed(&[first, op, next], SHAPE_NAME, Role::Operand);
        let literal = self.field(&[first, op, next], &[Integer, Float], Role::Operand);
        self.link(&[bare, indexed, literal], Comma, next);
        self.finish(&[first, op, bare, indexed, literal], Newline, Kind::Instruction, body);
    }

    /// `∀ S . shape(stage(S)) = (A, B) ⇒ verify(stage(·)) = ⊤`, on any number of lines
    fn contract(&mut self, opening: State, rest: State) {
        let [clause, between] = self.0.states();
        let at = self.signs(&[opening], &[Forall]);
        let at = self.list(at, Role::Result);
        self.finish(&[at], Dot, Kind::Forall, clause);
        self.link(&[clause], Newline, clause);

        let at = self.signs(&[clause], &[Shape, Open]);
        let at = self.field(&[at], &[Name], Role::Declared);
        let open = self.signs(&[at], &[Open]);
        let arguments = self.list(open, Role::Operand);
        let equals = self.signs(&[arguments], &[Close, Close, Equals]);
        let one = self.field(&[equals], SHAPE_NAME, Role::Result);
        let at = self.signs(&[equals], &[Open]);
        let at = self.list(at, Role::Result);
        let several = self.signs(&[at], &[Close]);
        self.finish(&[one, several], Implies, Kind::Stage, clause);
        self.finish(&[one, several], Newline, Kind::Stage, between);
        self.link(&[between], Newline, between);
        self.link(&[between], Implies, clause);
        self.0.inherit(between, rest);

        let next = self.signs(&[clause], &[Verify, Open]);
        let (product, applied) = (self.list(next, Role::Operand), self.0.state());
        self.retag(product, Open, Role::Op, applied);
        let applied = self.signs(&[applied], &[Hole, Close]);
        self.link(&[applied], Comma, next);
        let at = self.signs(&[product, applied], &[Close, Equals, True]);
        self.finish(&[at], Newline, Kind::Verify, rest);
    }

    /// A keyword, the name that it declares, and a sign.
    fn declared(&mut self, from: State, keyword: Token, name: &[Token], sign: Token) -> State {
        let at = self.signs(&[from], &[keyword]);
        let at = self.field(&[at], name, Role::Declared);
        self.signs(&[at], &[sign])
    }

    /// `name` or `name[atom, atom]`, with a state for the end of each.
    fn indexed(&mut self, from: &[State], name: &[Token], role: Role) -> [State; 2] {
        let bare = self.field(from, name, role);
        let next = self.signs(&[bare], &[OpenBracket]);
        let index = self.field(&[next], ATOM, Role::Index);
        self.link(&[index], Comma, next);
        [bare, self.signs(&[index], &[CloseBracket])]
    }

    /// `name, name`
    fn list(&mut self, from: State, role: Role) -> State {
        let at = self.field(&[from], SHAPE_NAME, role);
        self.link(&[at], Comma, from);
        at
    }

    /// One of some tokens, which is kept.
    fn field(&mut self, from: &[State], tokens: &[Token], role: Role) -> State {
        let next = self.0.state();
        tokens.iter().for_each(|&token| self.set(from, token, [next, role as u8, 0, 0]));
        next
    }

    /// Some tokens in a row, which are not kept.
    fn signs(&mut self, from: &[State], tokens: &[Token]) -> State {
        let next = self.0.state();
        self.link(from, tokens[0], next);
        if tokens.len() > 1 { self.signs(&[next], &tokens[1..]) } else { next }
    }

    fn link(&mut self, from: &[State], token: Token, next: State) {
        self.set(from, token, [next, 0, 0, 0]);
    }

    fn retag(&mut self, from: State, token: Token, role: Role, next: State) {
        self.set(&[from], token, [next, 0, role as u8, 0]);
    }

    fn finish(&mut self, from: &[State], token: Token, kind: Kind, next: State) {
        self.set(from, token, [next, 0, 0, kind as u8]);
    }

    fn set(&mut self, from: &[State], token: Token, transition: [u8; 4]) {
        from.iter().for_each(|&state| self.0.set(state, token as u8, transition));
    }
}
