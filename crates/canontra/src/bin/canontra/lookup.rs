//! Finds the symbol that a user means by `name`, `Class.method` or `path:name`.

use canontra::Dialect;
use canontra_graph::{Graph, Node};
use canontra_repo::composed;

use crate::failure::Failure;
use crate::output::listed;

/// How many symbols a message lists.
const MOST_LISTED: usize = 8;

/// Something that can be asked for, and where it is.
pub struct Candidate<'a, T> {
    pub path: &'a str,
    pub name: &'a str,
    pub value: T,
}

/// The nodes of a tree that a query means: one symbol with its namesakes, or for a path alone, all of that file.
pub fn in_tree(graph: &Graph, query: &str) -> Result<Vec<Node>, Failure> {
    let candidates = graph.nodes().map(|node| Candidate {
        path: graph.sources.path(node.file),
        name: graph.sources.links(node.file).name(node.symbol),
        value: node,
    });
    find(candidates.collect(), query, "symbol")
}

/// The values of the candidates that a query means. A whole name or path wins over the end of one.
pub fn find<T: Copy>(candidates: Vec<Candidate<T>>, query: &str, noun: &str) -> Result<Vec<T>, Failure> {
    let fit = |whole: &str, end: &str, separator: char| match whole.strip_suffix(end)? {
        "" => Some(0),
        _ if end.is_empty() => Some(0),
        start => start.ends_with(separator).then_some(1),
    };
    let best = |path: &str, name: &str| {
        let fits = |candidate: &Candidate<T>| {
            fit(candidate.path, path, '/').zip({
                fit(candidate.name, name, '.')
                    .or_else(|| spellings(candidate.name).find_map(|other| fit(&other, name, '.')))
            })
        };
        let best = candidates.iter().filter_map(fits).min();
        candidates.iter().filter(|candidate| best.is_some() && fits(candidate) == best).collect::<Vec<_>>()
    };
    let (path, mut name) = split(query);
    let mut found = if query.is_empty() { Vec::new() } else { best(&path, &name) };
    // `Job.go` looks like a path.
    if found.is_empty()
        && !query.is_empty()
        && let named @ [_, ..] = &best("", query)[..]
    {
        (found, name) = (named.to_vec(), query.to_owned());
    }
    let mut labels: Vec<String> =
        found.iter().map(|found| if name.is_empty() { found.path.to_owned() } else { label(found) }).collect();
    labels.sort();
    labels.dedup();
    match labels.len() {
        1 => Ok(found.iter().map(|found| found.value).collect()),
        0 => {
            let hint = Some(similar(&candidates, &name)).filter(|similar| !similar.is_empty());
            let hint = hint.map(|similar| format!("; did you mean {}?", similar.join(", "))).unwrap_or_default();
            Err(Failure::Usage(format!("no {noun} is called `{query}`{hint}")))
        }
        count => Err(Failure::Usage(format!(
            "`{query}` fits {count} {noun}s; name one of {}",
            listed(&labels[..], MOST_LISTED)
        ))),
    }
}

/// The path and the name, either of which may be empty. `::` stands for `:` after a path, and else for `.`.
fn split(query: &str) -> (String, String) {
    let mut ends = query.match_indices(':').map(|(at, _)| at).chain([query.len()]);
    let (path, name) = query.split_at(ends.find(|&end| Dialect::for_path(&query[..end]).is_some()).unwrap_or(0));
    let path = composed(path.trim_start_matches("./").as_bytes());
    (String::from_utf8_lossy(&path).into_owned(), name.trim_start_matches(':').replace("::", "."))
}

/// Other ways to write a name such as `<Cart as fmt::Display>.fmt`: as `split` leaves it, and as `Cart.fmt`.
fn spellings(name: &str) -> impl Iterator<Item = String> {
    let without_trait =
        || Some(format!("{}.{}", name.strip_prefix('<')?.split_once(" as ")?.0, name.rsplit_once(">.")?.1));
    name.contains("::").then(|| name.replace("::", ".")).into_iter().chain(without_trait())
}

fn label<T>(Candidate { path, name, .. }: &Candidate<T>) -> String {
    if path.is_empty() { (*name).to_owned() } else { format!("{path}:{name}") }
}

fn similar<T>(candidates: &[Candidate<T>], name: &str) -> Vec<String> {
    let last = |name: &str| name.rsplit('.').next().unwrap_or_default().to_lowercase();
    let wanted = last(name);
    let mut scored: Vec<(usize, String)> = candidates
        .iter()
        .map(|candidate| (strsim::osa_distance(&last(candidate.name), &wanted), candidate))
        .filter(|&(distance, _)| distance <= wanted.len() / 3 && !wanted.is_empty())
        .map(|(distance, candidate)| (distance, label(candidate)))
        .collect();
    scored.sort();
    scored.dedup();
    scored.into_iter().take(MOST_LISTED / 2).map(|(_, label)| label).collect()
}
