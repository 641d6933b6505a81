//! Snapshots of the control flow graph and SSA form of each control construct.
//!
//! `INSTA_UPDATE=always cargo test` refreshes them.

use canontra::{Dialect, Fingerprinter};

#[test]
fn graphs_match_their_snapshots() {
    insta::glob!("../flow", "*.*", |path| {
        let Some(dialect) = Dialect::for_path(path) else { return };
        let source = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
        let mut fingerprinter = Fingerprinter::new();
        let file = fingerprinter.analyze(&source, dialect).unwrap();
        file.analysis().verify().unwrap();
        let mut dump = String::new();
        file.analysis().each_function(|function| dump += &function.dump(&source));
        let mut settings = insta::Settings::clone_current();
        settings.set_snapshot_path("../flow");
        settings.set_snapshot_suffix(path.file_name().unwrap().to_string_lossy());
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.bind(|| insta::assert_snapshot!("graphs", dump));
    });
}
