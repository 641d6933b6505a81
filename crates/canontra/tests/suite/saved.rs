//! Files as editors and other systems save them give the same answer, or a message that names the cause.

use canontra::{Dialect, fingerprint};

use crate::support::Folder;

const SOURCES: [(&str, &str); 5] = [
    ("python", "x = \"é\"\ny = x\n"),
    ("javascript", "let x = \"é\"\nf(x)\n"),
    ("typescript", "let x: string = \"é\"\nf(x)\n"),
    ("go", "package p\nvar x = \"é\"\n"),
    ("rust", "use a::B;\nconst X: B = \"é\";\n"),
];

/// Each manifest is what lets one import resolve.
const MANIFESTS: [(&str, &str); 5] = [
    ("pyproject.toml", "[tool.pytest.ini_options] # é\npythonpath = [\n  \"py/deep\",\n]\n"),
    ("tsconfig.json", "// é\n{ /* a */ \"compilerOptions\": {\n  \"paths\": { \"@/*\": [\"./ts/*\",], },\n}, }\n"),
    ("package.json", "{\n  \"imports\": { \"#b\": \"./js/b.js\" }\n}\n"),
    ("go.mod", "// é\nmodule \"example.com/m\" // the module\n\ngo 1.22\n"),
    ("Cargo.toml", "[package] # é\nname = \"a\"\n[dependencies]\nc = { package = \"b\", path = \"rs\" }\n"),
];

const CODE: [(&str, &str); 11] = [
    ("a.py", "import b\n"),
    ("py/deep/b.py", ""),
    ("a.ts", "import '@/b'\n"),
    ("ts/b.ts", ""),
    ("a.js", "import '#b'\n"),
    ("js/b.js", ""),
    ("a.go", "package a\nimport _ \"example.com/m/go\"\n"),
    ("go/b.go", "package b\n"),
    ("src/lib.rs", "pub use c::B;\n"),
    ("rs/Cargo.toml", "[package]\nname = \"b\"\n"),
    ("rs/src/lib.rs", "pub struct B;\n"),
];

/// The same text from other editors.
fn saved(text: &str) -> [Vec<u8>; 4] {
    let on_windows = text.replace('\n', "\r\n");
    [format!("\u{FEFF}{on_windows}"), on_windows, text.trim_end().to_owned(), text.replace('\n', " \t\n\n")]
        .map(String::into_bytes)
}

fn utf_16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn refusal(language: &str, source: impl AsRef<[u8]>) -> String {
    fingerprint(source, Dialect::named(language).unwrap()).unwrap_err().message
}

#[test]
fn source_keeps_its_identity() {
    for (language, text) in SOURCES {
        let f4 = |source: &[u8]| fingerprint(source, Dialect::named(language).unwrap()).unwrap().f4;
        assert_eq!(saved(text).map(|source| f4(&source)), [f4(text.as_bytes()); 4], "{language}");
    }
}

#[test]
fn source_that_its_language_rejects_is_told_why() {
    for (language, text) in SOURCES {
        for (source, cause) in [
            (utf_16(&format!("\u{FEFF}{text}")), "UTF-16"),
            (utf_16(&text.replace('é', "e")), "UTF-16"),
            (format!("\u{FEFF}{text}").chars().flat_map(|it| u32::from(it).to_le_bytes()).collect(), "UTF-32"),
            (text.chars().map(|it| it as u8).collect(), "0xE9 is not valid UTF-8"),
            (text.replace("\"é\"", "“é”").into_bytes(), "typographic quote (U+201C)"),
            (format!("{text}<<<<<<< HEAD\n=======\n>>>>>>> topic\n").into_bytes(), "merge conflict"),
            (b"version https://git-lfs.github.com/spec/v1\nsize 3\n".to_vec(), "Git LFS"),
        ] {
            let message = refusal(language, source);
            assert!(message.contains(cause), "{language}: {message}, not {cause}");
        }
    }
    for (language, source, cause) in [
        ("python", "x =\u{A0}1", "no-break space"),
        ("python", "print 'a'", "Python 2"),
        ("python", "def f(a, (b, c)): pass", "Python 2"),
        ("go", "package\u{200B} p", "invisible character (U+200B)"),
        ("js", "// @flow\nfunction f(a: ?string) {}", "Flow"),
        ("js", "function f(a: ?string): {| a: 1 |} {}", "Flow"),
        ("js", "import typeof A from 'a'", "Flow"),
    ] {
        let message = refusal(language, source);
        assert!(message.contains(cause), "{source}: {message}");
    }
}

#[test]
fn manifests_resolve_the_same_imports() {
    let folder = Folder::with(CODE.into_iter().chain(MANIFESTS));
    let imports = || {
        let run = folder.run(&["graph", ".", "--kind", "deps", "--json"]);
        (run.json()["edges"].as_array().unwrap().len(), run.err)
    };
    for (name, text) in MANIFESTS {
        folder.remove(name);
        assert_eq!(imports(), (4, String::new()), "without {name}");
        for bytes in saved(text).into_iter().chain([utf_16(&format!("\u{FEFF}{text}"))]) {
            folder.write(name, &bytes);
            assert_eq!(imports(), (5, String::new()), "{name}: {}", bytes.escape_ascii());
        }
    }
}

#[test]
fn a_manifest_that_cannot_be_read_is_reported() {
    let folder = Folder::with([
        ("Cargo.toml", b"[package]\nname = a\n".to_vec()),
        ("package.json", b"{\n  'name': 'a'\n}".to_vec()),
        ("pyproject.toml", utf_16("[project]\n")),
        ("tsconfig.json", b"// Nothing yet.\n".to_vec()),
        ("fixtures/package.json", b"{".to_vec()),
    ]);
    let run = folder.run(&["repo"]);
    let wanted = ["Cargo.toml:2:8: ", "package.json:2:3: key must be a string, so", ": the file is UTF-16"];
    assert!(run.code == 0 && run.err.lines().count() == 3, "{run:?}");
    assert!(run.err.lines().zip(wanted).all(|(line, wanted)| line.contains(wanted)), "{}", run.err);
}

#[test]
fn settings_are_read_or_refused_with_the_cause() {
    let (folder, text) = (Folder::with([("a.py", "")]), "# é\nexclude = [\n  'a.py',\n]\n");
    for bytes in saved(text) {
        folder.write("canontra.toml", bytes);
        assert_eq!(folder.listed(&[]), ["canontra.toml"]);
    }
    folder.write("canontra.toml", utf_16(&format!("\u{FEFF}{text}")));
    folder.run(&["repo"]).assert_fails(2, "canontra.toml: the file is UTF-16");
}
