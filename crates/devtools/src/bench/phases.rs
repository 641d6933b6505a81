//! Where a cold run's time goes, measured in this process and on one thread.

use std::path::Path;
use std::time::{Duration, Instant};

use canontra_engine::{Fingerprinter, STACK_BYTES};
use canontra_graph::Extractor;
use canontra_ir::Builder;
use canontra_repo::{Repo, Version};

use crate::Result;

pub const COLUMNS: &str = "listing, reading | parsing, lowering | nine tiers | links | resolution | tree's tiers";

pub fn shares(root: &Path) -> Result<Vec<String>> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(STACK_BYTES).build()?;
    let times = pool.install(|| measure(root))?;
    let total: Duration = times.iter().sum();
    Ok(times.iter().map(|time| format!("{:.0}%", 100.0 * time.div_duration_f64(total))).collect())
}

fn measure(root: &Path) -> Result<[Duration; 6]> {
    let [mut reading, mut parsing, mut analysis, mut links, mut tiers] = [Duration::ZERO; 5];
    let repo = Repo::open(root)?;
    let snapshot = repo.read(timed(&mut reading, || repo.list(&Version::WorkTree, None))?, &|_, _| {})?;
    let mut sources = Vec::new();
    for (id, file) in (0..).zip(&snapshot.files) {
        sources.extend(timed(&mut reading, || snapshot.bytes(id))?.zip(file.dialect()));
    }
    // An analysis starts by parsing, so that is timed alone too, and taken off.
    let (mut builder, mut fingerprinter) = <(Builder, Fingerprinter)>::default();
    let mut extractor = Extractor::without_hints();
    for (source, dialect) in &sources {
        builder.clear();
        _ = timed(&mut parsing, || (dialect.front_end().lower)(source, &mut builder));
    }
    for (source, dialect) in &sources {
        if let Ok(file) = timed(&mut analysis, || fingerprinter.analyze(source, *dialect)) {
            timed(&mut links, || extractor.extract(file, *dialect));
        }
    }
    let start = Instant::now();
    snapshot.with_graph(|graph| timed(&mut tiers, || snapshot.tiers_of(graph)));
    Ok([reading, parsing, analysis.saturating_sub(parsing), links, start.elapsed() - tiers, tiers])
}

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed();
    result
}
