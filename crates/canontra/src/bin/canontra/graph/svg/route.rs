//! Turns dagre's bends into curves that pass under no node.
//!
//! An edge runs straight through each rank, in the lane that dagre kept for it, and changes lanes only in
//! the gaps between ranks. Here `y` runs from rank to rank, so a sideways drawing is turned first.

use std::collections::HashMap;

use super::Point;
use super::layout::{Piece, PlacedEdge, PlacedNode};

/// An edge meets a node squarely for the length of an arrowhead.
const STUB: f64 = 7.0;

pub fn route(Piece { nodes, edges, .. }: &mut Piece, is_upright: bool) {
    let turn = |point: Point| if is_upright { point } else { Point { x: point.y, y: point.x } };
    let rank = |point: Point| point.y.round() as i64;
    let mut half_heights: HashMap<i64, f64> = HashMap::new();
    let labels = edges.iter().filter(|edge| !edge.is_loop()).map(|edge| (edge.label_centre, edge.label_size));
    for (centre, size) in nodes.iter().map(|node| (node.centre, node.size)).chain(labels) {
        let half_height = half_heights.entry(rank(turn(centre))).or_default();
        *half_height = half_height.max(turn(size).y / 2.0);
    }
    let nodes: HashMap<usize, &PlacedNode> = nodes.iter().map(|node| (node.id, node)).collect();

    for edge in edges {
        let (from, to) = (nodes[&edge.ends.0], nodes[&edge.ends.1]);
        let [_, bends @ .., _] = &edge.points[..] else {
            make_loop(edge, from);
            continue;
        };
        let bends: Vec<Point> = bends.iter().copied().map(turn).collect();
        let way = (turn(to.centre).y - turn(from.centre).y).signum();
        let side = |point: Point, way: f64| Point {
            y: point.y + way * half_heights.get(&rank(point)).unwrap_or(&0.0),
            ..point
        };
        // Edges fan out along a node's side, in the order of their lanes.
        let port = |node: &PlacedNode, lane: Option<&Point>, way: f64| {
            let (centre, size) = (turn(node.centre), turn(node.size));
            let (offset, room) = (lane.map_or(0.0, |lane| lane.x - centre.x), (size.x / 2.0 - 6.0).max(1.0));
            let x = centre.x + room * offset / (offset.abs() + room);
            [Point { x, y: centre.y + way * size.y / 2.0 }, Point { x, y: side(centre, way).y + way * STUB }]
        };
        let crossings = bends.iter().map(|&bend| [side(bend, -way), side(bend, way)]);
        let crossings = crossings.filter(|[entry, exit]| entry.y != exit.y).flatten();
        let ends = port(to, bends.last(), -way).into_iter().rev();
        let mut stops: Vec<Point> = port(from, bends.first(), way).into_iter().chain(crossings).chain(ends).collect();
        stops.dedup_by(|a, b| (a.y - b.y).abs() < 0.1);
        let curves = stops.array_windows().flat_map(|&[start, end]| {
            let y = start.y.midpoint(end.y);
            [Point { y, ..start }, Point { y, ..end }, end]
        });
        edge.points = stops.first().copied().into_iter().chain(curves).map(turn).collect();
    }
}

/// A small loop over the node's top right corner.
fn make_loop(edge: &mut PlacedEdge, PlacedNode { centre, size, .. }: &PlacedNode) {
    let from_corner = |(x, y): (f64, f64)| Point { x: centre.x + size.x / 2.0 + x, y: centre.y - size.y / 2.0 + y };
    edge.points = [(0.0, 12.0), (34.0, 8.0), (-8.0, -36.0), (-14.0, 0.0)].map(from_corner).into();
    edge.label_centre = from_corner((16.0 + edge.label_size.x / 2.0, -6.0));
}
