//! Reads a macro's input as items, and the conditions that the macro puts on them. Many macros only pass items on,
//! and the call of any other stands for its expansion.

use std::ops::Range;

use canontra_engine::Dialect;
use canontra_graph::{Node, Use};
use canontra_lang_rust::kinds::*;
use foldhash::HashMap;

use super::api::Api;
use super::attributes::{self, is_mark};
use super::conditions::Condition;
use super::expansion::expand;
use crate::compat::side::Definition;
use crate::parsed::Parsed;

/// Macros that hand their items to others are followed this far, which also ends a cycle.
const MOST_DEPTH: u32 = 3;

/// A macro's input as a file, and its items by name.
pub struct Input {
    pub file: Parsed,
    pub items: HashMap<String, Vec<canontra_ir::Node>>,
    pub impls: Vec<canontra_ir::Node>,
    /// The macros that wrote it, if it is an expansion.
    pub macros: Vec<Node>,
    /// The paths that an expansion imports, by the names that it gives them.
    pub imports: HashMap<String, String>,
    wrappers: Wrappers,
}

/// What stood round parts of the file, by their bytes.
type Wrappers = Vec<(Range<usize>, Wrapper)>;

enum Wrapper {
    /// An arm of `cfg_if!`, or a call's leading `#![condition]`, as in `feature!`.
    When(Condition),
    /// The call of a macro with this name.
    Call(String),
}

impl Input {
    /// The items that a call is given, on the lines that they stand on. A macro that takes nothing and gives a
    /// type reads as an alias of its own name.
    pub fn parse(symbol: Definition, dialect: Dialect) -> Option<Input> {
        let mut macros = Vec::new();
        let (file, wrappers) = match symbol.kind() {
            MACRO_RULES => (parse_alias(symbol, dialect)?, Vec::new()),
            _ => parse_items(symbol, dialect).or_else(|| parse_expansion(symbol, dialect, &mut macros))?,
        };
        let is_item = |item: &Definition| {
            matches!(item.kind(), FUNCTION | GLOBAL | STRUCT | ENUM | UNION | TRAIT | TYPE_ALIAS | MACRO_RULES)
                && item.outward().skip(1).all(|outer| !matches!(outer.kind(), IMPL | TRAIT | BODY))
        };
        let mut items: HashMap<String, Vec<_>> = HashMap::default();
        for item in symbol.reparsed(&file).subtree().filter(is_item) {
            items.entry(item.text().to_owned()).or_default().push(item.node);
        }
        let impls = file.tree().nodes_where(|kind, _| kind == IMPL).collect();
        let imported = symbol.reparsed(&file).subtree().filter(|part| part.kind() == IMPORTED && !macros.is_empty());
        let import = |name: Definition| {
            let path = [name.parent()?.text(), name.text()].join("::");
            Some((name.child(ALIAS)?.text().to_owned(), path.trim_end_matches(':').to_owned()))
        };
        let imports = imported.filter_map(import).collect();
        Some(Input { file, items, impls, macros, imports, wrappers })
    }
}

fn parse_alias(rules: Definition, dialect: Dialect) -> Option<Parsed> {
    let [rule] = rules.children().filter(|part| part.kind() == RULE).collect::<Vec<_>>()[..] else { return None };
    let template =
        rule.child(TEMPLATE).filter(|_| rule.child(MATCHER).is_some_and(|it| it.children().next().is_none()))?;
    let body = rules.file.text.get(range(template))?;
    let inner =
        body.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or(body).replace("$crate", "crate");
    Parsed::new(format!("{}type {} = {inner};", lines_before(template), rules.text()).as_bytes(), dialect)
}

/// `None` if a call that is left in it may hide more items.
fn parse_expansion(call: Definition, dialect: Dialect, macros: &mut Vec<Node>) -> Option<(Parsed, Wrappers)> {
    let expansion = expand(call)?;
    *macros = expansion.macros;
    let wrapped = Parsed::new((lines_before(call) + &expansion.text).as_bytes(), dialect)?;
    let items = parse_items(call.reparsed(&wrapped).child(MACRO_ITEM)?, dialect);
    items.filter(|(file, _)| file.tree().nodes_where(|kind, _| kind == MACRO_ITEM).next().is_none())
}

fn parse_items(call: Definition, dialect: Dialect) -> Option<(Parsed, Wrappers)> {
    // A call among an impl's members may not be one that passes items on.
    parse_unwrapped(call, dialect, true).or_else(|| parse_unwrapped(call, dialect, false))
}

fn parse_unwrapped(call: Definition, dialect: Dialect, opens_blocks: bool) -> Option<(Parsed, Wrappers)> {
    let group = input(call)?;
    let lines = lines_before(group);
    let text = [lines.as_bytes(), call.file.text.as_bytes().get(range(group))?].concat();
    let mut reader = Reader { text, shift: (range(group).start, lines.len()), opens_blocks, wrappers: Vec::new() };
    reader.unwrap(group, Wrapper::Call(call.text().trim_end_matches('!').to_owned()));
    let parsed = Parsed::new(&reader.text, dialect)?;
    (parsed.tree().count() > 1).then_some((parsed, reader.wrappers))
}

fn lines_before(node: Definition) -> String {
    "\n".repeat(node.line().saturating_sub(1) as usize)
}

/// Blanks what is no item's syntax.
struct Reader {
    text: Vec<u8>,
    /// One place, in the file and in `text`.
    shift: (usize, usize),
    /// Whether the calls in impls, traits and modules are unwrapped too.
    opens_blocks: bool,
    wrappers: Wrappers,
}

impl Reader {
    fn own(&self, bytes: Range<usize>) -> Range<usize> {
        let [start, end] = [bytes.start, bytes.end].map(|at| (at + self.shift.1).saturating_sub(self.shift.0));
        start..end
    }

    fn blank(&mut self, bytes: Range<usize>) {
        let bytes = self.own(bytes);
        self.text.get_mut(bytes).into_iter().flatten().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }

    fn unwrap(&mut self, group: Definition, wrapper: Wrapper) {
        let Range { start, end } = range(group);
        self.blank(start..start + 1);
        self.blank(end - 1..end);
        self.wrappers.push((self.own(start..end), wrapper));
        let tokens: Vec<Definition> = group.children().collect();
        match &tokens[..] {
            [hash, bang, meta, rest @ ..] if is_mark(*hash, "#") && is_mark(*bang, "!") && is_condition(*meta) => {
                self.blank(range(*hash).start..range(*meta).end);
                self.wrappers.push((self.own(start..end), Wrapper::When(Condition::read(*meta))));
                self.items(rest);
            }
            all => self.items(all),
        }
    }

    /// Unwraps nested calls, and the syntax of `cfg_if!` and `lazy_static!`.
    fn items(&mut self, tokens: &[Definition]) {
        // After an arm of `cfg_if!`: when none so far is taken.
        let mut otherwise: Option<Condition> = None;
        for item in tokens.split_inclusive(ends_item) {
            let (earlier, test) = (otherwise.take(), Condition::all(attribute_conditions(item)));
            let has = |words: &[&str]| item.iter().any(|token| words.contains(&token.text()));
            match item {
                [first, next, .., body] | [first, next @ body]
                    if is_braces(body)
                        && ((first.text() == "if" && is_mark(*next, "#"))
                            || (first.text() == "else" && earlier.is_some())) =>
                {
                    let earlier = earlier.filter(|_| first.text() == "else").unwrap_or_else(Condition::always);
                    otherwise = Some(earlier.clone().and(!test.clone()));
                    self.blank(range(*first).start..range(*body).start);
                    self.unwrap(*body, Wrapper::When(earlier.and(test)));
                }
                [.., name, bang, body]
                    if is_braces(body)
                        && is_mark(*bang, "!")
                        && !item.iter().any(|it| is_mark(*it, "=") || is_mark(*it, "->")) =>
                {
                    // The attributes of the call are not its first item's.
                    self.blank(range(item[0]).start..range(*body).start);
                    self.wrappers.push((self.own(range(*body)), Wrapper::When(test)));
                    self.unwrap(*body, Wrapper::Call(name.text().to_owned()));
                }
                [.., body]
                    if is_braces(body) && self.opens_blocks && has(&["impl", "trait", "mod"]) && !has(&["fn"]) =>
                {
                    self.items(&body.children().collect::<Vec<_>>())
                }
                // An option before the items, such as `const_if: …;`.
                [first, colon, .., last] if is_mark(*colon, ":") && is_mark(*last, ";") => {
                    self.blank(range(*first).start..range(*last).end)
                }
                _ => item.iter().filter(|token| token.text() == "ref").for_each(|&token| self.blank(range(token))),
            }
        }
    }
}

/// Whether what stands in an attribute's brackets is a bare condition.
fn is_condition(meta: Definition) -> bool {
    meta.children()
        .next()
        .is_some_and(|first| matches!(first.text(), "all" | "any" | "not" | "feature" | "unix" | "windows"))
}

/// The conditions of the `#[cfg(…)]`s among some tokens.
pub fn attribute_conditions(tokens: &[Definition]) -> Vec<Condition> {
    let attributes = tokens.windows(2).filter(|pair| is_mark(pair[0], "#")).map(|pair| pair[1]);
    let tests = attributes.filter(|meta| meta.children().next().is_some_and(|name| name.text() == "cfg"));
    // A macro's variable stands for what only its call shows.
    let is_plain =
        |test: &Definition| test.subtree().all(|token| !token.text().starts_with('$') && !is_mark(token, "$"));
    tests.filter_map(|meta| meta.child(GROUP)).filter(is_plain).map(Condition::read).collect()
}

impl<'a> Api<'a> {
    /// What the macros round a node of an input ask for, less those that are round its parent too.
    pub fn wrapped(&'a self, node: Definition<'a>) -> Condition {
        let input = self.read_input(node.symbol()).filter(|input| std::ptr::eq(&input.file, node.file));
        let (Some(input), Some(parent)) = (input, node.parent()) else { return Condition::always() };
        let is_own = |bytes: &Range<usize>| {
            bytes.contains(&range(node).start) && (parent.kind() == FILE || !bytes.contains(&range(parent).start))
        };
        Condition::all(input.wrappers.iter().filter(|(bytes, _)| is_own(bytes)).map(|(_, wrapper)| match wrapper {
            Wrapper::When(condition) => condition.clone(),
            Wrapper::Call(name) => {
                self.passes.get_or((node.symbol(), name.clone()), || self.passed(node.symbol(), name, 0))
            }
        }))
    }

    /// What a path means where it stands. One that a macro wrote is mentioned by no symbol there, and so it goes by
    /// what it means to another symbol of that module, or else to the macro.
    pub fn mentioned(&self, path: Definition, names: &[&str]) -> &'a [Use] {
        let (call, own) = (path.symbol(), self.side.graph.mentioned(path.symbol(), names));
        let Some(input) = self.read_input(call).filter(|input| own.is_empty() && !input.macros.is_empty()) else {
            return own;
        };
        let links = self.side.graph.sources.links(call.file);
        let module = Node { symbol: links.module_of(call.symbol), ..call };
        let neighbour = self.neighbours.get_or((module, names.join("::")), || {
            let symbols = (0..links.symbols.len() as u32).filter(|&symbol| links.module_of(symbol) == module.symbol);
            symbols
                .map(|symbol| Node { symbol, ..call })
                .find(|&node| !self.side.graph.mentioned(node, names).is_empty())
        });
        let rooted = [&["$crate"], &names[1..]].concat();
        let spellings = [names, if names[0] == "crate" { &rooted } else { names }];
        let askers = neighbour.iter().chain(&input.macros);
        let mut found = askers.flat_map(|&node| spellings.map(|names| self.side.graph.mentioned(node, names)));
        found.find(|meaning| !meaning.is_empty()).unwrap_or_default()
    }

    /// The meanings of a macro that a symbol calls.
    pub fn called(&self, caller: Node, name: &str) -> &'a [Use] {
        self.side.graph.mentioned(caller, &[&format!("{name}!")])
    }

    /// When a macro that a symbol calls passes on the items that it is given.
    fn passed(&'a self, caller: Node, name: &str, depth: u32) -> Condition {
        let links = |used: &Use| self.side.graph.sources.links(used.node.file);
        let may_be_it = |used: &&Use| links(used).symbol(used.node.symbol).item == canontra_engine::Item::Macro;
        let found = self.called(caller, name).iter().filter(may_be_it).flat_map(|used| self.declarations(used, name));
        let macros: Vec<Definition> = found.filter(|it| it.kind() == MACRO_RULES && it.text() == name).collect();
        if macros.is_empty() || depth > MOST_DEPTH {
            return Condition::always();
        }
        Condition::any(macros.iter().map(|&rules| {
            let each = rules.children().filter(|part| part.kind() == RULE).map(|rule| self.passed_by(rule, depth));
            attributes::condition(rules).and(Condition::any(each))
        }))
    }

    fn passed_by(&'a self, rule: Definition<'a>, depth: u32) -> Condition {
        let tokens = |kind| rule.child(kind).into_iter().flat_map(|part| part.subtree().skip(1)).collect::<Vec<_>>();
        let (matcher, template) = (tokens(MATCHER), tokens(TEMPLATE));
        let variable = matcher
            .windows(3)
            .find(|it| is_mark(it[1], ":") && it[2].text() == "item")
            .map(|it| format!("${}", it[0].text()));
        let mut uses = template.iter().filter(|token| variable.as_deref() == Some(token.text())).peekable();
        if uses.peek().is_none() {
            return Condition::always();
        }
        // Each use is under the attributes before it, and before each repetition and call that it stands in.
        let of_token = |token: Definition<'a>| {
            let siblings = token.parent().into_iter().flat_map(|group| group.children());
            let before: Vec<Definition> = siblings.take_while(|other| other.node != token.node).collect();
            let own = before.rsplit(ends_item).next().unwrap_or_default();
            let call = match own {
                [.., name, bang] if is_mark(*bang, "!") => Some(name.text()),
                _ => None,
            };
            // Part of a template may have been read as code.
            let call = call
                .or(token.child(MACRO_NAME).map(|name| name.text()))
                .map(|name| self.passed(rule.symbol(), name, depth + 1));
            Condition::all(attribute_conditions(own).into_iter().chain(call)).and(attributes::condition(token))
        };
        Condition::any(
            uses.map(|&used| Condition::all(used.outward().take_while(|it| it.kind() != TEMPLATE).map(of_token))),
        )
    }
}

pub fn input(call: Definition<'_>) -> Option<Definition<'_>> {
    call.child(MACRO_CALL)?.child(GROUP)
}

fn is_braces(token: &Definition) -> bool {
    token.kind() == GROUP && token.bits() as u8 == b'{'
}

pub fn ends_item(token: &Definition) -> bool {
    is_braces(token) || is_mark(*token, ";")
}

pub fn range(node: Definition) -> Range<usize> {
    let span = node.tree().span(node.node);
    span.start as usize..span.end as usize
}
