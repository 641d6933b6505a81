//! `canontra graph`: a file or a tree becomes a [`Drawing`], and one of four writers prints that.

mod dot;
mod drawing;
mod file;
mod flow;
mod mermaid;
mod svg;
mod whole;

use std::io::Write;

use canontra::Fingerprinter;
use canontra_graph::FileId;
use canontra_repo::{Snapshot, Version};

use crate::arguments::{Graph, GraphFormat, GraphKind};
use crate::failure::{Failure, Outcome};
use crate::input::Input;
use crate::output::write_json;
use crate::{lookup, tree};
use drawing::Drawing;

pub fn run(arguments: &Graph, out: &mut impl Write) -> Result<Outcome, Failure> {
    if arguments.kind == GraphKind::Deps && arguments.function.is_some() {
        return Err(Failure::Usage("imports belong to files, so --kind deps takes no --function".to_owned()));
    }
    let mut drawing = Drawing::new(arguments.kind);
    if arguments.path.is_dir() { draw_tree(arguments, &mut drawing) } else { draw_file(arguments, &mut drawing) }?;
    match if arguments.json { GraphFormat::Json } else { arguments.format } {
        GraphFormat::Dot => dot::write(&drawing, out)?,
        GraphFormat::Mermaid => mermaid::write(&drawing, out)?,
        GraphFormat::Svg => svg::write(&drawing, out)?,
        GraphFormat::Json => write_json(out, &drawing)?,
    }
    Ok(Outcome::Done)
}

fn draw_file(arguments: &Graph, drawing: &mut Drawing) -> Result<(), Failure> {
    let (input, mut fingerprinter) = (Input::read(&arguments.path, arguments.language)?, Fingerprinter::new());
    let analysis = input.analyze(&mut fingerprinter)?.analysis();
    let path = arguments.path.to_string_lossy();
    let query = arguments.function.as_deref();
    match arguments.kind {
        GraphKind::Calls => file::calls(analysis, &path, query, drawing)?,
        GraphKind::Cfg | GraphKind::Dfg => {
            let names = flow::function_names(analysis);
            let candidates = names.iter().map(|name| lookup::Candidate { path: &path, name, value: name.as_str() });
            let wanted = query.map(|query| lookup::find(candidates.collect(), query, "function")).transpose()?;
            let is_wanted =
                |name: &str| wanted.as_ref().is_none_or(|wanted| wanted.iter().any(|outer| holds(outer, name)));
            flow::draw(analysis, &input, None, is_wanted, drawing);
        }
        GraphKind::Deps => {
            let round = tree::round(&arguments.path, !arguments.no_cache)?;
            let listed = round.as_ref().and_then(|(snapshot, path)| Some((snapshot, snapshot.find(path)?)));
            match listed.filter(|&(snapshot, file)| snapshot.files[file as usize].dialect() == Some(input.dialect)) {
                Some((snapshot, file)) => snapshot.with_graph(|graph| whole::imports_of(graph, file, drawing)),
                None => file::imports(analysis, &path, drawing),
            }
        }
    }
    Ok(())
}

fn draw_tree(arguments: &Graph, drawing: &mut Drawing) -> Result<(), Failure> {
    let snapshot = tree::read(&mut tree::open(&arguments.path, !arguments.no_cache)?, &Version::WorkTree, None)?;
    snapshot.with_graph(|graph| {
        let focus = arguments.function.as_ref().map(|query| lookup::in_tree(graph, query)).transpose()?;
        match (arguments.kind, focus) {
            (GraphKind::Deps, _) => whole::imports(graph, drawing),
            (GraphKind::Calls, focus) => whole::calls(graph, focus.as_deref(), drawing),
            (GraphKind::Dfg, None) => whole::data_flow(graph, drawing),
            (GraphKind::Cfg, None) => {
                graph.sources.ids().try_for_each(|file| draw_functions(&snapshot, file, |_| true, drawing))?;
            }
            (GraphKind::Cfg | GraphKind::Dfg, Some(nodes)) => {
                let links = graph.sources.links(nodes[0].file);
                let is_wanted = |name: &str| nodes.iter().any(|node| holds(links.name(node.symbol), name));
                draw_functions(&snapshot, nodes[0].file, is_wanted, drawing)?;
                if drawing.nodes.is_empty() && arguments.kind == GraphKind::Cfg {
                    return Err(Failure::Usage(format!("{} is not a function", graph.label(nodes[0]))));
                }
            }
        }
        Ok(())
    })
}

/// A tree keeps no function's graphs, so the file is analysed again.
fn draw_functions(
    snapshot: &Snapshot,
    id: FileId,
    is_wanted: impl Fn(&str) -> bool,
    drawing: &mut Drawing,
) -> Result<(), Failure> {
    let file = &snapshot.files[id as usize];
    let Some(dialect) = file.fingerprints().and(file.dialect()) else { return Ok(()) };
    let path = String::from_utf8_lossy(file.path());
    let input = Input { path: path.as_ref().as_ref(), dialect, bytes: snapshot.bytes(id)?.unwrap_or_default() };
    flow::draw(input.analyze(&mut Fingerprinter::new())?.analysis(), &input, Some(&path), is_wanted, drawing);
    Ok(())
}

/// Whether a qualified name is another, or is inside it. The file's empty name holds all.
fn holds(outer: &str, name: &str) -> bool {
    outer.is_empty() || name.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}
