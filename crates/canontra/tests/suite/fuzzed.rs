//! Inputs on which a fuzz target failed. Each is an old and a new version of a file.

use crate::support::Folder;

const FINDINGS: &[(&str, &str, &str)] = &[
    ("m.py", "x = 1\n", "def make():\n    def first(): pass\n    return\n"),
    ("lib.rs", "#[derive('lone)]\npub struct Id(u8);\n", "#[derive(Clone)]\npub struct Id(u16);\n"),
    ("m.d.ts", "type E = F & (E & H);\n", "type E = F & G & H;\n"),
    (
        "m.ts",
        "type A = A | B; type B = Other<B>; export function f(a: A): void {}",
        "type A = A | B; type B = Partial<B>; export function f(a: A): void {}",
    ),
];

#[test]
fn findings_go_through_diff_and_impact() {
    for &(name, old, new) in FINDINGS {
        let folder = Folder::committed([(name, old)]);
        folder.write(name, new);
        for (command, code) in [("repo", 0), ("diff", 1), ("impact", 0)] {
            let run = folder.run(&[command]);
            assert_eq!((run.code, &*run.err), (code, ""), "{command}: {new:?}");
        }
    }
}
