//! The parser's result, as one array of elements in preorder.
//!
//! A macro's arguments are parsed on demand, onto the end of the same array.

mod depth;
mod feed;
mod strict;

use std::ops::Range;

use canontra_ir::{SyntaxError, TOO_DEEP};
use ra_ap_parser::{Edition, Output, PrefixEntryPoint, Step, SyntaxKind, TopEntryPoint};

use crate::lexer::Tokens;

/// The position of an element. Its first child, if it has any, is the next.
pub type Id = u32;

/// A node or a token of the parser.
#[derive(Clone, Copy, Debug)]
pub struct Element {
    pub kind: SyntaxKind,
    /// The element after its last descendant.
    pub end: Id,
    /// The first and the last of the lexer's tokens that it covers.
    pub first: u32,
    pub last: u32,
}

/// What to read a range of tokens as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    File,
    /// Items, the last of which may lack its `;`. Gives a `SOURCE_FILE`.
    Items,
    /// Gives an `ARRAY_EXPR`.
    Arguments,
    /// Gives a `BLOCK_EXPR`.
    Statements,
    /// An expression, and whatever follows is left.
    LeadingExpression,
    /// A pattern and its guard. Gives `match _ { … => _ }`.
    Arm,
}

/// Why tokens do not parse, and at which.
struct Fault {
    at: u32,
    message: String,
}

pub struct Syntax {
    elements: Vec<Element>,
    /// For each token that the parser was fed, the lexer's token that it came from.
    origins: Vec<u32>,
    unfinished: Vec<Id>,
    /// The newest edition that can read everything parsed so far.
    pub edition: Edition,
}

impl Default for Syntax {
    fn default() -> Self {
        Syntax { elements: Vec::new(), origins: Vec::new(), unfinished: Vec::new(), edition: Edition::Edition2024 }
    }
}

impl Syntax {
    /// Forgets the last file and parses this one, under an edition no newer than `edition`.
    pub fn parse_file(&mut self, tokens: Tokens, edition: Edition) -> Result<Id, SyntaxError> {
        self.elements.clear();
        self.edition = edition;
        let parsed = match depth::too_deep(tokens) {
            Some(at) => Err(Fault { at, message: TOO_DEEP.to_owned() }),
            None => self.parse(tokens, 0..tokens.list.len() as u32 - 1, Goal::File, false),
        };
        parsed.map_err(|fault| SyntaxError::at(tokens.text, tokens.get(fault.at).span.start as usize, fault.message))
    }

    /// Parses some of a macro's tokens. In a template, `$name` is read as an identifier.
    pub fn parse_part(&mut self, tokens: Tokens, range: Range<u32>, goal: Goal, template: bool) -> Option<Id> {
        self.parse(tokens, range, goal, template).ok()
    }

    #[inline]
    pub fn get(&self, id: Id) -> Element {
        self.elements[id as usize]
    }

    #[inline]
    pub fn kind(&self, id: Id) -> SyntaxKind {
        self.get(id).kind
    }

    pub fn children(&self, id: Id) -> impl Iterator<Item = Id> + '_ {
        let end = self.get(id).end;
        let within = move |child: Id| (child < end).then_some(child);
        std::iter::successors(within(id + 1), move |&child| within(self.get(child).end))
    }

    /// The first child of a kind.
    pub fn child(&self, id: Id, kind: SyntaxKind) -> Option<Id> {
        self.children(id).find(|&child| self.kind(child) == kind)
    }

    pub fn descendants(&self, id: Id) -> Range<Id> {
        id + 1..self.get(id).end
    }

    /// Tries the editions, newest first. If none fits, the fault is that of the one that got furthest.
    fn parse(&mut self, tokens: Tokens, range: Range<u32>, goal: Goal, template: bool) -> Result<Id, Fault> {
        let root = self.elements.len() as Id;
        let mut furthest = Fault { at: 0, message: String::new() };
        // The parser reads 2018 as it does 2021.
        for edition in [Edition::Edition2024, Edition::Edition2021, Edition::Edition2015] {
            let input = feed::input(tokens, range.clone(), goal, template, edition, &mut self.origins);
            let output = match goal {
                Goal::File | Goal::Items => TopEntryPoint::SourceFile.parse(&input),
                Goal::Arguments | Goal::Statements | Goal::Arm => TopEntryPoint::Expr.parse(&input),
                Goal::LeadingExpression => PrefixEntryPoint::Expr.parse(&input),
            };
            match self.flatten(&output) {
                Ok(()) => {
                    self.edition = self.edition.min(edition);
                    return Ok(root);
                }
                Err(fault) if fault.at > furthest.at || furthest.message.is_empty() => furthest = fault,
                Err(_) => {}
            }
            self.elements.truncate(root as usize);
        }
        Err(furthest)
    }

    fn flatten(&mut self, output: &Output) -> Result<(), Fault> {
        self.unfinished.clear();
        let (mut fed, mut last) = (0, self.origins[0]);
        for step in output.iter() {
            let (id, first) = (self.elements.len() as Id, self.origins[fed]);
            match step {
                Step::Token { kind, n_input_tokens } => {
                    fed += usize::from(n_input_tokens);
                    last = self.origins[fed - 1];
                    self.elements.push(Element { kind, end: id + 1, first, last });
                }
                Step::Enter { kind: SyntaxKind::ERROR } => {
                    return Err(Fault { at: first, message: first_error(output) });
                }
                Step::Enter { kind } => {
                    self.unfinished.push(id);
                    self.elements.push(Element { kind, end: id, first, last });
                }
                Step::Exit => {
                    let node = self.unfinished.pop().expect("the parser's steps are balanced");
                    let element = &mut self.elements[node as usize];
                    (element.end, element.last) = (id, last.max(element.first));
                    if let Some(message) = strict::complaint(self, node) {
                        return Err(Fault { at: self.get(node).first, message: message.to_owned() });
                    }
                }
                // The lexer has split every float that could be two tuple indexes.
                Step::FloatSplit { .. } | Step::Error { .. } => {
                    return Err(Fault { at: first, message: first_error(output) });
                }
            }
        }
        Ok(())
    }
}

/// The parser's first complaint, with tokens as they are written in place of its names for them.
#[cold]
fn first_error(output: &Output) -> String {
    let message = output.iter().find_map(|step| if let Step::Error { msg } = step { Some(msg) } else { None });
    let mut message = message.and_then(|text| text.lines().next()).unwrap_or("unexpected token").to_owned();
    for (name, spelling) in [
        ("SEMICOLON", "`;`"),
        ("COMMA", "`,`"),
        ("COLON", "`:`"),
        ("FAT_ARROW", "`=>`"),
        ("EQ", "`=`"),
        ("IN_KW", "`in`"),
        ("L_PAREN", "`(`"),
        ("R_PAREN", "`)`"),
        ("L_BRACK", "`[`"),
        ("R_BRACK", "`]`"),
        ("R_CURLY", "`}`"),
        ("R_ANGLE", "`>`"),
        ("PIPE", "`|`"),
    ] {
        message = message.replace(name, spelling);
    }
    message
}
