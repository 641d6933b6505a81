//! What the fuzz targets share.

use std::path::Path;
use std::sync::Once;

use canontra_change::{Level, Scope};
use canontra_engine::{Dialect, Fingerprinter};
use canontra_reach::Baseline;
use canontra_repo::{Content, Pair};
use tempfile::TempDir;

/// Takes two versions of a file, with a form feed between them, through all tiers, `diff` and `impact`.
/// The first byte picks one of the file names.
pub fn front_end(names: &[&str], input: &[u8]) {
    let Some((&choice, input)) = input.split_first() else { return };
    let name = Path::new(names[usize::from(choice) % names.len()]);
    let mut versions = input.splitn(2, |&byte| byte == b'\x0c');
    let (old, new) = (versions.next().unwrap_or_default(), versions.next().unwrap_or_default());

    let mut fingerprinter = Fingerprinter::new();
    let [old_tiers, new_tiers] = [old, new].map(|source| {
        let file = fingerprinter.analyze(source, Dialect::for_path(name).unwrap()).ok()?;
        file.analysis().verify().unwrap();
        assert!(file.symbols().iter().all(|symbol| symbol.line <= symbol.end_line));
        Some(file.fingerprints)
    });
    let Some((old_tiers, new_tiers)) = old_tiers.zip(new_tiers) else { return };
    assert_eq!(old_tiers.f1 == new_tiers.f1, old_tiers.f4 == new_tiers.f4, "every tier is a function of the tree");

    use_one_thread();
    let mut pair = Pair::of_files((name, old.to_vec()), (name, new.to_vec())).unwrap();
    let is_repeated = matches!(&pair.new.files[0].content, Content::Parsed(summary) if summary.0 == new_tiers);
    assert!(is_repeated, "the tiers do not depend on the file before");
    let level = canontra_change::diff(&mut pair, Scope::Files, &|_, _| {}).unwrap().level();
    assert!(level > Level::Cosmetic || old_tiers.f4 == new_tiers.f4, "a change is not called cosmetic");
    canontra_reach::impact(&pair.old, Baseline::of(&pair.old), &pair.new);
}

/// Keeps all work on this thread, so that an input's coverage is the same each time.
pub fn use_one_thread() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap());
}

/// A scratch folder with a small project in each language.
pub fn project() -> TempDir {
    let folder = TempDir::new().unwrap();
    for (path, text) in [
        ("src/shop/__init__.py", "def total(): return 1\n"),
        ("tests/test_shop.py", "from shop import total\ndef test_total(): total()\n"),
        ("src/index.ts", "import '@/shop'; import '#shop'; import 'shop'; export const total = 1;\n"),
        ("src/index.test.ts", "import { total } from './index';\n"),
        ("shop.go", "package shop\nimport \"example.com/shop/src\"\nfunc Total() { src.Sum() }\n"),
        ("shop_test.go", "package shop\nfunc TestTotal() { Total() }\n"),
        ("src/lib.rs", "pub use other::Sum;\n#[test]\nfn total() {}\n"),
    ] {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}
