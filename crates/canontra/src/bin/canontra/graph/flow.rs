//! The control flow and data flow of functions, told in their own source lines.

use std::collections::{BTreeSet, HashMap};

use canontra_identity::Analysis;
use canontra_identity::flow::{Action, BlockId, EdgeKind, Function, Value};
use canontra_ir::{Api, Class, Flow, Node as TreeNode};

use super::drawing::{Drawing, Node, NodeKind};
use crate::arguments::GraphKind;
use crate::input::Input;
use crate::output::TOP_LEVEL;

/// How far up the tree a statement is looked for, so that a long chain costs linear time.
const MOST_CLIMBED: usize = 32;

/// Draws each wanted function as a group. `path` goes into the titles.
pub fn draw(
    analysis: &Analysis,
    input: &Input,
    path: Option<&str>,
    is_wanted: impl Fn(&str) -> bool,
    drawing: &mut Drawing,
) {
    // The file has been analysed, so it decodes.
    let text = input.dialect.decode(&input.bytes).unwrap_or_default();
    let lines: Vec<&str> = text.lines().collect();
    analysis.each_function(|function| {
        let (name, is_top) = (name_of(function), function.node == TreeNode::ROOT);
        // A file that only defines things has no flow of its own to show.
        let does_nothing = function.cfg.events.iter().all(|event| event.action == Action::Run);
        if is_wanted(&name) && !(is_top && does_nothing) {
            let place = path.map(|path| format!("{path}:")).unwrap_or_default();
            drawing.groups.push(place + if is_top { TOP_LEVEL } else { &name });
            let code = Code { function, text: &text, lines: &lines };
            if drawing.kind == GraphKind::Cfg { code.control_flow(drawing) } else { code.data_flow(drawing) }
        }
    });
}

/// The names that a file's functions can be asked for by: their own, and those of what holds them.
pub fn function_names(analysis: &Analysis) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    analysis
        .each_function(|function| names.extend([name_of(function), String::from_utf8_lossy(function.owner).into()]));
    let holders: Vec<String> = names.iter().filter_map(|name| Some(name.rsplit_once('.')?.0.to_owned())).collect();
    names.into_iter().chain(holders).collect()
}

/// A function inside another is named after it, with its own name or else its line.
fn name_of(Function { tree, node, owner, .. }: Function) -> String {
    let owner = String::from_utf8_lossy(owner);
    let outward = std::iter::successors(Some(node), |&inner| (inner != TreeNode::ROOT).then(|| tree.parent(inner)));
    let is_symbol = |outer: &TreeNode| matches!(tree.role(*outer).api, Api::Declares(_));
    let is_inner = outward.clone().skip(1).any(|outer| tree.role(outer).flow == Flow::Function);
    if node == TreeNode::ROOT || (!is_inner && !owner.is_empty()) {
        return owner.into_owned();
    }
    let named = outward.take(2).find(is_symbol).map(|named| tree.bytes(named)).filter(|name| !name.is_empty());
    let own = named
        .map_or(format!("<line {}>", tree.line(tree.span(node).start)), |name| String::from_utf8_lossy(name).into());
    if owner.is_empty() { own } else { format!("{owner}.{own}") }
}

/// A function with the text of its file.
struct Code<'a> {
    function: Function<'a>,
    text: &'a str,
    lines: &'a [&'a str],
}

impl Code<'_> {
    fn control_flow(&self, drawing: &mut Drawing) {
        let (cfg, first) = (self.function.cfg, drawing.nodes.len());
        for block in cfg.ids() {
            let ways_out = cfg.successors(block).iter().filter(|edge| edge.kind != EdgeKind::Exception).count();
            let (kind, name) = match block {
                0 => (NodeKind::Entry, "entry".to_owned()),
                _ if block == cfg.ids().end - 1 => (NodeKind::Exit, "exit".to_owned()),
                _ => (if ways_out > 1 { NodeKind::Branch } else { NodeKind::Block }, format!("b{block}")),
            };
            let lines = self.block_lines(block);
            let mut code: Vec<String> = lines.iter().map(|&line| self.quote(line)).collect();
            code.extend(self.partial_test(block).map(|test| format!("→ {test}?")));
            drawing.add(Node { line: lines.first().copied(), code, ..Node::new(kind, name) });
            for edge in cfg.successors(block) {
                let kind = edge_name(edge.kind);
                let label = if edge.kind == EdgeKind::Next { "" } else { kind };
                drawing.edge(first + block as usize, first + edge.block as usize, kind, label);
            }
        }
    }

    fn block_lines(&self, block: BlockId) -> BTreeSet<u32> {
        let tested = self.function.cfg.events_of(block).iter().filter(|event| event.action == Action::Test);
        self.function.nodes_of(block).chain(tested.map(|event| event.node)).map(|node| self.line(node)).collect()
    }

    /// The condition that ends a block, if its line has others too, as `a and b` has.
    fn partial_test(&self, block: BlockId) -> Option<String> {
        let Function { tree, cfg, .. } = self.function;
        let test = cfg.events_of(block).iter().rfind(|event| event.action == Action::Test)?.node;
        let is_operand = matches!(tree.role(tree.parent(test)).flow, Flow::And | Flow::Or | Flow::Coalesce);
        let span = Some(tree.span(test)).filter(|_| is_operand)?;
        let words = self.text.get(span.start as usize..span.end as usize)?.split_whitespace();
        Some(words.take(16).collect::<Vec<_>>().join(" "))
    }

    /// A node for each parameter, phi and line, and an edge from each definition to the lines that use it.
    /// A variable that other code can change is outside SSA, and is one node for all its reads and writes.
    fn data_flow(&self, drawing: &mut Drawing) {
        let Function { tree, bindings, cfg, ssa, .. } = self.function;
        let names = self.function.value_names();
        let writes = cfg.events.iter().filter(|event| matches!(event.action, Action::Define(_) | Action::Store(_)));
        let assignments: BTreeSet<TreeNode> = writes.map(|event| tree.parent(event.node)).collect();
        let mut sources: HashMap<Value, usize> = HashMap::new();
        let mut uses: Vec<(Value, usize)> = Vec::new();
        let mut edges: BTreeSet<(usize, usize, &str, &str)> = BTreeSet::new();
        for (event, place) in cfg.events.iter().zip(0..).filter(|(event, _)| event.action != Action::Run) {
            let (name, line) =
                (String::from_utf8_lossy(tree.bytes(event.node)), self.statement_line(event.node, &assignments));
            let statement = Node {
                line: Some(line),
                code: vec![self.quote(line)],
                ..Node::new(NodeKind::Statement, format!("line {line}"))
            };
            match event.action {
                Action::Define(id)
                    if bindings[id].class == Class::Parameter && bindings[id].declaration == event.node =>
                {
                    let parameter = Node { line: Some(line), ..Node::new(NodeKind::Parameter, name) };
                    sources.insert(Value::Definition(place), drawing.add(parameter));
                }
                Action::Define(_) => _ = sources.insert(Value::Definition(place), drawing.node(statement)),
                Action::Use(_) => uses.push((ssa.values[place as usize], drawing.node(statement))),
                Action::Load(_) | Action::Store(_) => {
                    let (variable, statement) =
                        (drawing.node(Node::new(NodeKind::Variable, name)), drawing.node(statement));
                    let is_read = matches!(event.action, Action::Load(_));
                    edges.insert(if is_read {
                        (variable, statement, "read", "")
                    } else {
                        (statement, variable, "write", "")
                    });
                }
                Action::Test | Action::Run => {}
            }
        }
        for (phi, place) in ssa.phis.iter().zip(0..) {
            let id = drawing.add(Node::new(NodeKind::Phi, format!("φ {}", names[&Value::Phi(place)])));
            sources.insert(Value::Phi(place), id);
            uses.extend(ssa.operands(phi).iter().map(|&(_, value)| (value, id)));
        }
        for (value, to) in uses {
            if let Some(&from) = sources.get(&value).filter(|&&from| from != to) {
                // A parameter and a phi already show the name.
                let label = if drawing.nodes[from].kind == NodeKind::Statement { &names[&value] } else { "" };
                edges.insert((from, to, "use", label));
            }
        }
        edges.into_iter().for_each(|(from, to, kind, label)| drawing.edge(from, to, kind, label));
    }

    /// The first line of the assignment or `return` that a name is in, so that one which runs over several
    /// lines is one node. Otherwise the name's own line.
    fn statement_line(&self, name: TreeNode, assignments: &BTreeSet<TreeNode>) -> u32 {
        let tree = self.function.tree;
        let outward =
            std::iter::successors(Some(name), |&inner| (inner > self.function.node).then(|| tree.parent(inner)));
        let statement = outward.take(MOST_CLIMBED).find(|outer| match tree.role(*outer).flow {
            Flow::Return | Flow::Throw => true,
            Flow::Plain => assignments.contains(outer) && tree.role(*outer).scope.is_none(),
            _ => false,
        });
        self.line(statement.unwrap_or(name))
    }

    fn line(&self, node: TreeNode) -> u32 {
        self.function.tree.line(self.function.tree.span(node).start)
    }

    /// A line with its number. Minified code is quoted once for each name in it, so it is cut short.
    fn quote(&self, line: u32) -> String {
        let text = self.lines.get(line as usize - 1).map_or("", |text| text.trim());
        format!("{line}: {}", text[..text.floor_char_boundary(200)].replace('\t', " "))
    }
}

fn edge_name(kind: EdgeKind) -> &'static str {
    match kind {
        EdgeKind::Next => "next",
        EdgeKind::True => "true",
        EdgeKind::False => "false",
        EdgeKind::ShortCircuit => "short-circuit",
        EdgeKind::Missing => "missing",
        EdgeKind::Repeat => "repeat",
        EdgeKind::Break => "break",
        EdgeKind::Continue => "continue",
        EdgeKind::Goto => "goto",
        EdgeKind::Fallthrough => "fallthrough",
        EdgeKind::Return => "return",
        EdgeKind::Throw => "throw",
        EdgeKind::Exception => "exception",
        EdgeKind::Propagate => "propagate",
        EdgeKind::Defer => "defer",
    }
}
