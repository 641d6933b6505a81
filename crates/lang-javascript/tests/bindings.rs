//! Compares what each name resolves to with the answer of `oxc_semantic`.
//!
//! It reads the samples beside it, or the folders in `CANONTRA_CORPUS`, which is a list like `PATH`:
//!
//! ```sh
//! CANONTRA_CORPUS=node_modules cargo test --release -p canontra-lang-javascript --test bindings -- --nocapture
//! ```

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use canontra_identity::{Analysis, BindingId};
use canontra_ir::Node;
use canontra_ir::source::{LoneCr, decode};
use canontra_lang_javascript::DIALECTS;
use oxc_allocator::Allocator;
use oxc_ast::AstKind;
use oxc_parser::{ParseOptions, Parser};
use oxc_semantic::{Semantic, SemanticBuilder, SymbolId};
use oxc_span::SourceType;

#[derive(Debug, Default)]
struct Tally {
    files: usize,
    names: usize,
    /// Disagreements over bindings that keep their spelling, which cannot make two programs equal.
    spelled: Vec<String>,
    /// Disagreements over a binding that is hashed by index, and names that the tree lacks.
    faults: Vec<String>,
}

#[test]
fn names_resolve_as_in_oxc_semantic() {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples");
    let folders: Vec<PathBuf> =
        std::env::var_os("CANONTRA_CORPUS").map_or(vec![samples], |list| std::env::split_paths(&list).collect());
    let mut tally = Tally::default();
    let mut analysis = Analysis::default();
    for folder in folders {
        for entry in ignore::WalkBuilder::new(folder).standard_filters(false).build() {
            check_file(entry.unwrap().path(), &mut analysis, &mut tally);
        }
    }
    let Tally { files, names, spelled, faults } = tally;
    spelled.iter().for_each(|line| println!("spelled: {line}"));
    println!("{files} files, {names} names: {} faults, {} harmless differences", faults.len(), spelled.len());
    assert!(names > 0, "found nothing to compare");
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn check_file(path: &Path, analysis: &mut Analysis, tally: &mut Tally) {
    let name = path.to_string_lossy();
    let dialects = DIALECTS.iter().filter(|dialect| name.ends_with(dialect.suffixes[0]) && path.is_file());
    let Some(dialect) = dialects.max_by_key(|dialect| dialect.name.len()) else { return };
    let source = std::fs::read(path).unwrap();
    let Ok(text) = decode(&source, LoneCr::EndsLine) else { return };

    let arena = Allocator::default();
    let source_type = SourceType::from_path(path).unwrap();
    let source_type = source_type.with_jsx(source_type.is_javascript());
    let options = ParseOptions { allow_return_outside_function: !source_type.is_module(), ..ParseOptions::default() };
    let parsed = Parser::new(&arena, &text, source_type).with_options(options).parse();
    if parsed.diagnostics.has_errors() {
        return;
    }
    analysis.run(dialect, &source).unwrap_or_else(|error| panic!("{name}:{error}"));
    tally.files += 1;
    compare(&name, &SemanticBuilder::new().with_build_nodes(true).build(&parsed.program).semantic, analysis, tally);
}

fn compare(path: &str, semantic: &Semantic, analysis: &Analysis, tally: &mut Tally) {
    let (tree, bindings, scoping) = (analysis.tree(), analysis.bindings(), semantic.scoping());
    let ours: HashMap<u32, Option<BindingId>> = tree
        .subtree(Node::ROOT)
        .filter(|&node| tree.role(node).name.is_some())
        .map(|node| (tree.span(node).start, bindings.of(node)))
        .collect();
    // A type and a value of one name are one symbol there and two bindings here, so any declaration will do.
    let bindings_of = |symbol: SymbolId| {
        let spans = scoping.symbol_redeclarations(symbol).iter().map(|it| it.span).chain([scoping.symbol_span(symbol)]);
        spans.filter_map(|span| *ours.get(&span.start)?).collect::<Vec<BindingId>>()
    };
    let mut symbol_of: HashMap<BindingId, SymbolId> = HashMap::new();

    for node in semantic.nodes().iter() {
        let (name, offset, symbol) = match node.kind() {
            AstKind::BindingIdentifier(it) => (it.name, it.span.start, it.symbol_id.get()),
            AstKind::IdentifierReference(it) => {
                (it.name, it.span.start, it.reference_id.get().and_then(|id| scoping.get_reference(id).symbol_id()))
            }
            _ => continue,
        };
        if semantic.nodes().ancestor_kinds(node.id()).take(8).any(|kind| matches!(kind, AstKind::JSXClosingElement(_)))
        {
            continue;
        }
        tally.names += 1;
        let place = || format!("{path}:{}: {name}", tree.line(offset));
        let Some(&found) = ours.get(&offset) else {
            tally.faults.push(format!("{} is missing", place()));
            continue;
        };
        let expected = symbol.map(bindings_of).unwrap_or_default();
        let agrees = found.map_or(symbol.is_none(), |found| expected.contains(&found));
        // One binding of ours must not stand for two symbols either.
        let merges =
            found.zip(symbol).is_some_and(|(found, symbol)| *symbol_of.entry(found).or_insert(symbol) != symbol);
        if !agrees || merges {
            let renamed = expected.into_iter().chain(found).any(|id| bindings[id].renamed);
            if renamed { &mut tally.faults } else { &mut tally.spelled }.push(place());
        }
    }
}
