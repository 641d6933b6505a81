//! Where a drawing's nodes and edges go. dagre lays out each piece by itself, and the pieces go on shelves.

use std::sync::mpsc;
use std::time::Duration;

use canontra_identity::scc::Components;
use dagre::graph::{Graph, GraphOptions};
use dagre::layout::types::LabelPos;
use dagre::{Acyclicer, EdgeLabel, LayoutOptions, NodeLabel, RankDir};
use rayon::prelude::*;

use super::{Point, TITLE_HEIGHT, label_size, node_size, route, text_width};
use crate::failure::Failure;
use crate::graph::drawing::Drawing;

/// Layout takes more than linear time in the size of a piece, and past these nobody could read the picture.
const MOST_EDGES_IN_PIECE: usize = 1000;
const MOST_NODES: usize = 5000;
/// A piece within the limit may still be slow, if many of its edges span many ranks.
const MOST_TIME: Duration = Duration::from_secs(30);

const GAP: f64 = 20.0;

/// A function, or else a connected part of the graph. Its points are relative to its corner.
#[derive(Clone, Default)]
pub struct Piece {
    pub title: Option<String>,
    pub corner: Point,
    pub size: Point,
    pub nodes: Vec<PlacedNode>,
    pub edges: Vec<PlacedEdge>,
}

#[derive(Clone, Default)]
pub struct PlacedNode {
    pub id: usize,
    pub centre: Point,
    pub size: Point,
}

#[derive(Clone, Default)]
pub struct PlacedEdge {
    /// Its position among the drawing's edges.
    pub index: usize,
    pub ends: (usize, usize),
    /// Once it is routed: its start, then three points for each cubic curve.
    pub points: Vec<Point>,
    pub label_centre: Point,
    pub label_size: Point,
}

/// The pieces, and the size of the page.
pub fn arrange(drawing: &Drawing) -> Result<(Vec<Piece>, Point), Failure> {
    let refuse = |reason: String| {
        Failure::Limit(format!(
            "{reason}; draw a file or a --function, or lay it out with Graphviz: --format dot | sfdp -Tsvg"
        ))
    };
    let mut pieces = split(drawing);
    let (nodes, edges) = (drawing.nodes.len(), pieces.iter().map(|piece| piece.edges.len()).max().unwrap_or(0));
    if edges > MOST_EDGES_IN_PIECE {
        return Err(refuse(format!("the graph has {edges} connected edges, and SVG takes {MOST_EDGES_IN_PIECE}")));
    } else if nodes > MOST_NODES {
        return Err(refuse(format!("the graph has {nodes} nodes, and SVG takes {MOST_NODES}")));
    }

    let (is_upright, (sender, done)) = (drawing.is_upright(), mpsc::channel());
    let work = move || {
        pieces.par_iter_mut().for_each(|piece| piece.lay_out(is_upright));
        sender.send(pieces).is_ok()
    };
    std::thread::Builder::new().spawn(work).map_err(|error| refuse(format!("cannot start a thread: {error}")))?;
    let mut pieces = done
        .recv_timeout(MOST_TIME)
        .map_err(|_| refuse("the graph is too tangled to lay out in 30 seconds".to_owned()))?;
    if !is_upright {
        pieces.sort_by_key(|piece| std::cmp::Reverse(piece.size.y as u64));
    }
    let page = shelve(&mut pieces);
    Ok((pieces, page))
}

fn split(drawing: &Drawing) -> Vec<Piece> {
    let forward = drawing.neighbours(|edge| (edge.from, edge.to));
    let backward = drawing.neighbours(|edge| (edge.to, edge.from));
    let mut connected = Components::default();
    connected
        .find(forward.len(), |node| forward[node as usize].iter().chain(&backward[node as usize]).map(|&n| n as u32));
    let piece_of = |node: usize| drawing.nodes[node].group.unwrap_or(connected.component[node] as usize);

    let mut pieces = vec![Piece::default(); (0..forward.len()).map(piece_of).max().map_or(0, |last| last + 1)];
    for (title, nodes) in drawing.runs() {
        pieces[piece_of(nodes[0].id)].title = title;
        for node in nodes {
            pieces[piece_of(node.id)].nodes.push(PlacedNode {
                id: node.id,
                size: node_size(node),
                ..Default::default()
            });
        }
    }
    for (index, edge) in drawing.edges.iter().enumerate() {
        let placed =
            PlacedEdge { index, ends: (edge.from, edge.to), label_size: label_size(edge), ..Default::default() };
        pieces[piece_of(edge.from)].edges.push(placed);
    }
    pieces.retain(|piece| !piece.nodes.is_empty());
    pieces
}

impl Piece {
    fn lay_out(&mut self, is_upright: bool) {
        let mut graph = Graph::with_options(GraphOptions { directed: true, multigraph: true, compound: false });
        for &PlacedNode { id, size, .. } in &self.nodes {
            graph.set_node(id.to_string(), Some(NodeLabel { width: size.x, height: size.y, ..NodeLabel::default() }));
        }
        let key = |edge: &PlacedEdge| [edge.ends.0, edge.ends.1, edge.index].map(|number| number.to_string());
        for edge in self.edges.iter().filter(|edge| !edge.is_loop()) {
            let ([from, to, name], Point { x: width, y: height }) = (key(edge), edge.label_size);
            let label = EdgeLabel { width, height, labelpos: LabelPos::Center, ..EdgeLabel::default() };
            graph.set_edge(from, to, Some(label), Some(&name));
        }
        // A depth-first search from the entry turns exactly a function's loop edges round.
        let (rankdir, ranksep, nodesep, acyclicer) = if is_upright {
            (RankDir::TB, 50.0, 28.0, None)
        } else {
            (RankDir::LR, 90.0, 20.0, Some(Acyclicer::Greedy))
        };
        let options = LayoutOptions { rankdir, ranksep, nodesep, edgesep: 10.0, acyclicer, ..Default::default() };
        dagre::layout(&mut graph, Some(options));

        let point = |x: Option<f64>, y: Option<f64>| Point { x: x.unwrap_or_default(), y: y.unwrap_or_default() };
        for node in &mut self.nodes {
            node.centre = graph.node(&node.id.to_string()).map(|at| point(at.x, at.y)).unwrap_or_default();
        }
        for edge in &mut self.edges {
            let [from, to, name] = key(edge);
            if let Some(placed) = graph.edge(&from, &to, Some(&name)) {
                edge.points = placed.points.iter().map(|at| Point { x: at.x, y: at.y }).collect();
                edge.label_centre = if placed.x.is_some() { point(placed.x, placed.y) } else { edge.points[0] };
            }
        }
        route::route(self, is_upright);
        self.fit();
    }

    /// Moves everything so that it starts at the corner, below the title, and takes the size.
    fn fit(&mut self) {
        let boxes = self.nodes.iter().map(|node| (node.centre, node.size));
        let labels = self.edges.iter().map(|edge| (edge.label_centre, edge.label_size));
        let bends = self.edges.iter().flat_map(|edge| &edge.points).map(|&point| (point, Point::default()));
        let (mut low, mut high) = (Point { x: f64::MAX, y: f64::MAX }, Point { x: f64::MIN, y: f64::MIN });
        for (centre, size) in boxes.chain(labels).chain(bends) {
            low = Point { x: low.x.min(centre.x - size.x / 2.0), y: low.y.min(centre.y - size.y / 2.0) };
            high = Point { x: high.x.max(centre.x + size.x / 2.0), y: high.y.max(centre.y + size.y / 2.0) };
        }
        let (margin, head) = if self.title.is_some() { (16.0, TITLE_HEIGHT) } else { (0.0, 0.0) };
        let width = (high.x - low.x).max(self.title.as_deref().map_or(0.0, text_width));
        self.size = Point { x: width + 2.0 * margin, y: high.y - low.y + 2.0 * margin + head };
        let shift = Point { x: (self.size.x - low.x - high.x) / 2.0, y: margin + head - low.y };
        let of_edges = self.edges.iter_mut().flat_map(|edge| edge.points.iter_mut().chain([&mut edge.label_centre]));
        for point in self.nodes.iter_mut().map(|node| &mut node.centre).chain(of_edges) {
            *point = Point { x: point.x + shift.x, y: point.y + shift.y };
        }
    }
}

impl PlacedEdge {
    pub fn is_loop(&self) -> bool {
        self.ends.0 == self.ends.1
    }
}

/// Fills rows from left to right, on a page that is about as wide as it is tall. Returns its size.
fn shelve(pieces: &mut [Piece]) -> Point {
    let area: f64 = pieces.iter().map(|piece| (piece.size.x + GAP) * (piece.size.y + GAP)).sum();
    let row_width = pieces.iter().map(|piece| piece.size.x).fold(area.sqrt() * 1.4, f64::max);
    let (mut at, mut page) = (Point { x: GAP, y: GAP }, Point { x: 2.0 * GAP, y: 2.0 * GAP });
    for piece in pieces {
        if at.x + piece.size.x > GAP + row_width {
            at = Point { x: GAP, y: page.y };
        }
        piece.corner = at;
        at.x += piece.size.x + GAP;
        page = Point { x: page.x.max(at.x), y: page.y.max(at.y + piece.size.y + GAP) };
    }
    page
}
