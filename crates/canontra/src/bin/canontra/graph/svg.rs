//! A picture that needs no other program, font file or script.

mod layout;
mod route;

use std::collections::BTreeSet;
use std::fmt;
use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::drawing::{Drawing, Edge, Look, Node};
use crate::failure::Failure;
use layout::{Piece, PlacedEdge, PlacedNode};

/// All text is monospaced at 12 pixels, so its width is known without a font.
const COLUMN_WIDTH: f64 = 7.3;
const LINE_HEIGHT: f64 = 16.0;
const TITLE_HEIGHT: f64 = 22.0;
const PADDING: Point = Point { x: 11.0, y: 6.0 };

#[derive(Clone, Copy, Debug, Default)]
pub struct Point {
    x: f64,
    y: f64,
}

pub fn write(drawing: &Drawing, out: &mut impl Write) -> Result<(), Failure> {
    let (pieces, Point { x: width, y: height }) = layout::arrange(drawing)?;
    let font = r##"font-family="Menlo, 'DejaVu Sans Mono', Consolas, monospace" font-size="12" fill="#1c2430""##;
    let size = format!(r#"width="{width:.0}" height="{height:.0}""#);
    writeln!(out, r#"<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width:.0} {height:.0}" {font}>"#)?;
    writeln!(out, r#"<rect {size} fill="white"/>"#)?;
    for colour in drawing.edges.iter().map(Edge::colour).collect::<BTreeSet<_>>() {
        let place = r#"markerWidth="9" markerHeight="8" refX="8" refY="4" orient="auto" markerUnits="userSpaceOnUse""#;
        writeln!(
            out,
            r#"<marker id="to-{}" {place}><path d="M0 .5 9 4 0 7.5z" fill="{colour}"/></marker>"#,
            &colour[1..]
        )?;
    }
    pieces.iter().try_for_each(|piece| write_piece(drawing, piece, out))?;
    Ok(writeln!(out, "</svg>")?)
}

fn write_piece(drawing: &Drawing, piece: &Piece, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, r#"<g transform="translate({})">"#, piece.corner)?;
    if let Some(title) = &piece.title {
        let centre = Point { x: piece.size.x / 2.0, y: piece.size.y / 2.0 };
        write_box(centre, piece.size, r##"rx="10" fill="none" stroke="#d5dae1""##, out)?;
        write_text(Point { x: 16.0, y: 18.0 }, r#"font-weight="bold""#, title, out)?;
    }
    for PlacedEdge { index, points, .. } in &piece.edges {
        let (colour, is_dashed) = (drawing.edges[*index].colour(), drawing.edges[*index].is_dashed());
        let dashes = if is_dashed { r#" stroke-dasharray="5 3""# } else { "" };
        let style = format!(r#"fill="none" stroke="{colour}" stroke-width="1.2"{dashes}"#);
        writeln!(out, r#"<path d="{}" {style} marker-end="url(#to-{})"/>"#, curve(points), &colour[1..])?;
    }
    for placed in piece.edges.iter().filter(|placed| !drawing.edges[placed.index].label.is_empty()) {
        let edge = &drawing.edges[placed.index];
        write_box(placed.label_centre, label_size(edge), r#"rx="4" fill="white" opacity=".9""#, out)?;
        let style = format!(r#"text-anchor="middle" font-size="11" fill="{}""#, edge.colour());
        write_text(placed.label_centre, &style, &edge.text(), out)?;
    }
    piece.nodes.iter().try_for_each(|placed| write_node(&drawing.nodes[placed.id], placed, out))?;
    writeln!(out, "</g>")
}

fn write_node(node: &Node, &PlacedNode { centre, size, .. }: &PlacedNode, out: &mut impl Write) -> io::Result<()> {
    let (Look { fill, stroke, is_round }, (title, rest)) = (node.kind.look(), node.text());
    write_box(
        centre,
        size,
        &format!(r#"rx="{}" fill="{fill}" stroke="{stroke}""#, if is_round { 14 } else { 5 }),
        out,
    )?;
    let (strong, faint) = (r#"font-weight="bold""#, r##"fill="#667080""##);
    let (title_style, rest_style) =
        if !node.code.is_empty() { (faint, "") } else { (if is_round { "" } else { strong }, faint) };
    let lines = title.iter().map(|title| (title, title_style)).chain(rest.iter().map(|line| (line, rest_style)));
    for ((line, style), row) in lines.zip(0..) {
        let y = centre.y - size.y / 2.0 + PADDING.y + LINE_HEIGHT * (f64::from(row) + 0.5);
        write_text(Point { x: centre.x - size.x / 2.0 + PADDING.x, y }, style, line, out)?;
    }
    Ok(())
}

fn write_box(centre: Point, Point { x: width, y: height }: Point, style: &str, out: &mut impl Write) -> io::Result<()> {
    let (x, y) = (centre.x - width / 2.0, centre.y - height / 2.0);
    writeln!(out, r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" {style}/>"#)
}

/// `y` is the middle of the line.
fn write_text(Point { x, y }: Point, style: &str, text: &str, out: &mut impl Write) -> io::Result<()> {
    let text = html_escape::encode_text(text);
    writeln!(out, r#"<text x="{x:.1}" y="{:.1}" {style}>{text}</text>"#, y + 4.0)
}

fn curve(points: &[Point]) -> String {
    points
        .iter()
        .zip(["M", " C"].into_iter().chain(std::iter::repeat(" ")))
        .map(|(point, lead)| format!("{lead}{point}"))
        .collect()
}

fn text_width(text: &str) -> f64 {
    text.width() as f64 * COLUMN_WIDTH
}

fn node_size(node: &Node) -> Point {
    let (title, rest) = node.text();
    let lines = title.iter().chain(&rest);
    let width = lines.clone().map(|line| text_width(line)).fold(0.0, f64::max);
    Point { x: width + 2.0 * PADDING.x, y: lines.count() as f64 * LINE_HEIGHT + 2.0 * PADDING.y }
}

fn label_size(edge: &Edge) -> Point {
    if edge.label.is_empty() { Point::default() } else { Point { x: text_width(&edge.text()), y: LINE_HEIGHT } }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1} {:.1}", self.x, self.y)
    }
}
