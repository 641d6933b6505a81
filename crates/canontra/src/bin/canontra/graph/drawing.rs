//! The graph that every writer reads. Its fields are the JSON format.

use std::collections::HashMap;

use canontra_identity::scc::Components;
use serde::Serialize;

use crate::arguments::GraphKind;
use crate::output::printable;

/// Longer text is cut in a picture. JSON has all of it.
const MOST_COLUMNS: usize = 72;
const MOST_LINES: usize = 14;

#[derive(Debug, Serialize)]
pub struct Drawing {
    pub kind: GraphKind,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    /// The title of each function that is drawn. No edge joins two of them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<String>,
    #[serde(skip)]
    by_name: HashMap<(Option<usize>, Option<String>, String), usize>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Node {
    /// Its position among the nodes.
    pub id: usize,
    pub name: String,
    pub kind: NodeKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// The source lines that it stands for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub code: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum NodeKind {
    #[default]
    Symbol,
    Module,
    External,
    Entry,
    Block,
    Branch,
    Exit,
    Parameter,
    Statement,
    Phi,
    Variable,
}

#[derive(Clone, Debug, Serialize)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub kind: &'static str,
    pub label: String,
    /// Whether it is part of a cycle of calls or imports.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cycle: bool,
}

/// How a node looks, in every format.
pub struct Look {
    pub fill: &'static str,
    pub stroke: &'static str,
    pub is_round: bool,
}

impl Drawing {
    pub fn new(kind: GraphKind) -> Drawing {
        Drawing { kind, nodes: Vec::new(), edges: Vec::new(), groups: Vec::new(), by_name: HashMap::new() }
    }

    /// Whether it reads from top to bottom, as code does. Graphs of long names read better sideways.
    pub fn is_upright(&self) -> bool {
        !self.groups.is_empty()
    }

    /// Adds a node to the last group, if there is one.
    pub fn add(&mut self, node: Node) -> usize {
        self.nodes.push(Node { id: self.nodes.len(), group: self.groups.len().checked_sub(1), ..node });
        self.nodes.len() - 1
    }

    /// As `add`, unless that group has a node of this path and name.
    pub fn node(&mut self, node: Node) -> usize {
        let key = (self.groups.len().checked_sub(1), node.path.clone(), node.name.clone());
        self.by_name.get(&key).copied().unwrap_or_else(|| {
            self.by_name.insert(key, self.nodes.len());
            self.add(node)
        })
    }

    pub fn edge(&mut self, from: usize, to: usize, kind: &'static str, label: impl Into<String>) {
        self.edges.push(Edge { from, to, kind, label: label.into(), cycle: false });
    }

    /// The nodes of each group, which are added one group after another.
    pub fn runs(&self) -> impl Iterator<Item = (Option<String>, &[Node])> {
        let runs = self.nodes.chunk_by(|a, b| a.group == b.group);
        runs.map(|nodes| (nodes[0].group.map(|group| shortened(&self.groups[group])), nodes))
    }

    pub fn mark_cycles(&mut self) {
        let (next, mut cycles) = (self.neighbours(|edge| (edge.from, edge.to)), Components::default());
        cycles.find(next.len(), |node| next[node as usize].iter().map(|&to| to as u32));
        self.edges.iter_mut().for_each(|edge| edge.cycle = cycles.component[edge.from] == cycles.component[edge.to]);
    }

    /// Keeps some nodes, all that they lead to, and the nodes that lead straight to them.
    pub fn focus(&mut self, on: &[usize]) {
        let (next, mut is_reached) = (self.neighbours(|edge| (edge.from, edge.to)), vec![false; self.nodes.len()]);
        let mut pending = on.to_vec();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut is_reached[node], true) {
                pending.extend(&next[node]);
            }
        }
        self.edges.retain(|edge| is_reached[edge.from] || on.contains(&edge.to));
        self.edges.iter().for_each(|edge| is_reached[edge.from] = true);
        self.nodes.retain(|node| is_reached[node.id]);
        let ids: HashMap<usize, usize> =
            self.nodes.iter_mut().zip(0..).map(|(node, id)| (std::mem::replace(&mut node.id, id), id)).collect();
        self.edges.iter_mut().for_each(|edge| (edge.from, edge.to) = (ids[&edge.from], ids[&edge.to]));
        self.by_name.clear();
    }

    /// By node: where the edges lead, with each edge read as `ends` says.
    pub fn neighbours(&self, ends: impl Fn(&Edge) -> (usize, usize)) -> Vec<Vec<usize>> {
        let mut neighbours = vec![Vec::new(); self.nodes.len()];
        self.edges.iter().map(ends).for_each(|(from, to)| neighbours[from].push(to));
        neighbours
    }
}

impl Node {
    pub fn new(kind: NodeKind, name: impl Into<String>) -> Node {
        Node { kind, name: name.into(), ..Node::default() }
    }

    /// A picture shows a title, and under it the path or the code. A statement is its code alone.
    pub fn text(&self) -> (Option<String>, Vec<String>) {
        let mut rest: Vec<String> = self.path.iter().chain(&self.code).map(|line| shortened(line)).collect();
        if rest.len() > MOST_LINES {
            rest.splice(MOST_LINES - 2..rest.len() - 1, ["…".to_owned()]);
        }
        ((self.kind != NodeKind::Statement).then(|| shortened(&self.name)), rest)
    }
}

impl NodeKind {
    pub fn look(self) -> Look {
        let (fill, stroke, is_round) = match self {
            NodeKind::Symbol | NodeKind::Module => ("#e7f0fd", "#4a7fd0", false),
            NodeKind::External => ("#f6f7f9", "#b3bac4", true),
            NodeKind::Entry | NodeKind::Parameter => ("#e3f6e8", "#3f9d5d", self == NodeKind::Parameter),
            NodeKind::Block | NodeKind::Statement => ("#f4f7fb", "#7d8ea6", false),
            NodeKind::Branch => ("#fff5dc", "#cf9a22", false),
            NodeKind::Exit => ("#e9ebef", "#6b7480", true),
            NodeKind::Phi => ("#f1e9fc", "#8b63c7", true),
            NodeKind::Variable => ("#fdeadf", "#d1753b", true),
        };
        Look { fill, stroke, is_round }
    }
}

impl Edge {
    pub fn text(&self) -> String {
        shortened(&self.label)
    }

    pub fn colour(&self) -> &'static str {
        match self.kind {
            "true" => "#2f8a4c",
            "false" | "throw" | "exception" | "propagate" => "#c4453c",
            _ if self.cycle => "#c4453c",
            "repeat" | "continue" => "#3d6fc0",
            "read" | "write" => "#c26a33",
            _ => "#66717f",
        }
    }

    pub fn is_dashed(&self) -> bool {
        matches!(self.kind, "exception" | "defer" | "embed")
    }
}

/// One line with nothing unprintable in it. U+FFFE and U+FFFF are not allowed in XML.
fn shortened(text: &str) -> String {
    let text = printable(text).replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}");
    let characters: Vec<char> = text.chars().collect();
    if characters.len() <= MOST_COLUMNS {
        return text;
    }
    let (start, end) = (&characters[..MOST_COLUMNS / 2], &characters[characters.len() - MOST_COLUMNS / 2 + 1..]);
    start.iter().chain(&['…']).chain(end).collect()
}

/// The label of an edge that stands for some call sites.
pub fn times(count: u32) -> String {
    if count > 1 { format!("×{count}") } else { String::new() }
}
