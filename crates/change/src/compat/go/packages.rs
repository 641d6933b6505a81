//! Changes that no one declaration shows: the names of modules and packages, and which types fit a sealed interface.

use std::collections::BTreeMap;

use canontra_engine::Item;
use canontra_graph::{Export, FileId, Node, Sources, Touched, ancestors, go_module_path, split};
use canontra_lang_go::kinds::*;

use super::members::Members;
use super::types::{unaliased, underlying};
use crate::compat::side::{Definition, Side};
use crate::compat::{Api, Check, Comparison, Finding};
use crate::{Change, kinds};

pub fn check_packages(comparison: &Comparison) -> Vec<Finding> {
    let mut findings = renamed_modules(comparison);
    if !comparison.changed.iter().any(|path| path.ends_with(".go")) {
        return findings;
    }
    let (before, after) = comparison.surfaces("go");
    let after: BTreeMap<_, _> = after.iter().map(|export| ((&export.module, &export.name), export)).collect();
    let kept: Vec<[&Export; 2]> =
        before.iter().filter_map(|old| Some([old, *after.get(&(&old.module, &old.name))?])).collect();
    let api = Api::new(comparison.old, comparison.new, Vec::new());
    for package in kept.chunk_by(|a, b| a[0].module == b[0].module) {
        let folder = comparison.old.graph.sources.folder(package[0][0].file);
        if comparison.changed.iter().any(|path| split(path).0 == folder) {
            let check = &mut Check { symbol: String::new(), findings: &mut findings, api: &api };
            renamed_package(check, package[0]);
            lost_implementations(check, package);
        }
    }
    findings
}

/// A module's path starts the import path of each of its packages.
fn renamed_modules(comparison: &Comparison) -> Vec<Finding> {
    let [old, new] = [comparison.old, comparison.new].map(|side| side.graph.sources);
    let module = |sources: &Sources, path: &str| Some(go_module_path(&sources.text(sources.find(path)?)?));
    let folders: Vec<&str> = old.named("go.mod").map(|file| old.folder(file)).collect();
    let module_folder = |file: FileId| ancestors(old.folder(file)).find(|folder| folders.contains(folder));
    let renamed = |path: &str| {
        let (was, is) = module(old, path).zip(module(new, path)).filter(|(was, is)| was != is)?;
        let exports = comparison.old.graph.surface("go", comparison.clients, Touched::All);
        let message = format!("can no longer be imported, as the module is now `{is}`");
        let change = Change::new(&was, &kinds::EXPORT_REMOVED, 1, message);
        let has_clients = exports.iter().any(|export| module_folder(export.file) == Some(split(path).0));
        has_clients.then(|| Finding { path: path.to_owned(), change })
    };
    let manifests = old.named("go.mod").map(|file| old.path(file));
    manifests.filter(|path| comparison.changed.contains(path)).filter_map(renamed).collect()
}

/// Clients that give an import no name of their own write the package's.
fn renamed_package(check: &mut Check, [old, new]: [&Export; 2]) {
    let name = |side: &'_ Side, file| {
        let clause = side.definition(Node::file(file))?.child(PACKAGE)?.child(PACKAGE_NAME)?;
        Some((clause.text().to_owned(), clause.line()))
    };
    if let (Some((was, _)), Some((is, line))) = (name(check.api.old, old.file), name(check.api.new, new.file))
        && was != is
    {
        let change = Change::new(&was, &kinds::EXPORT_REMOVED, line, format!("is now the package `{is}`"));
        check.findings.push(Finding { path: check.api.new.graph.sources.path(new.file).to_owned(), change });
    }
}

/// A sealed interface may gain methods, and a type may lose private ones, as long as the type still has them all.
fn lost_implementations(check: &mut Check, package: &[[&Export; 2]]) {
    let api = check.api;
    let links = |export: &Export| export.meaning.first().map(|it| (api.old.graph.sources.links(it.node.file), it.node));
    let types: Vec<&[&Export; 2]> = package
        .iter()
        .filter(|[old, _]| links(old).is_some_and(|(links, node)| links.symbol(node.symbol).item == Item::Type))
        .collect();
    // Most packages have none, and their files need not be parsed.
    let has_seal = |[old, _]: &&[&Export; 2]| {
        links(old).is_some_and(|(links, node)| {
            links.members(node.symbol).any(|method| !links.own_name(method).starts_with(char::is_uppercase))
        })
    };
    if !types.iter().any(has_seal) {
        return;
    }
    let read = |[old, new]: &[&Export; 2]| {
        let [before, after] = [(api.old, old), (api.new, new)].map(|(side, it)| side.definitions(&it.meaning).pop());
        let versions = [before?, after.filter(|it| it.kind() == TYPE_DECLARATION)?];
        Some((versions[1], versions.map(|it| Members::of(api, unaliased(it)))))
    };
    let types: Vec<(Definition, [Members; 2])> = types.into_iter().filter_map(read).collect();
    let is_interface = |declaration: &Definition| underlying(*declaration).kind() == INTERFACE_TYPE;
    let sealed = types.iter().filter(|(it, [before, _])| is_interface(it) && before.is_sealed);
    for (interface, [needed, needs]) in sealed {
        for (declaration, [had, has]) in &types {
            let lacking = |own: &Members, wanted: &Members| {
                wanted.by_name.keys().find(|name| !own.by_name.contains_key(*name)).map(|&name| name.to_owned())
            };
            // A type that embeds an unknown one may have the method from that.
            let is_unknown = |method: &str| !has.opaque.is_empty() && method.starts_with(char::is_uppercase);
            if lacking(had, needed).is_none()
                && let Some(method) = lacking(has, needs).filter(|method| !is_unknown(method))
            {
                check.symbol = declaration.text().to_owned();
                let message = format!("no longer implements `{}`, as it lacks `{method}`", interface.text());
                check.report(&kinds::BASE_REMOVED, declaration, message);
            }
        }
    }
}
