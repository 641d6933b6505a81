//! A checkout that cannot be trusted: nothing leads outside the root, and nothing blocks the run.
#![cfg(unix)]

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;

use canontra::{Digest, MOST_BYTES};

use crate::folders::SHOP;
use crate::support::{Folder, Run};

/// Runs a check on a plain folder, and on a repository.
fn either_way(files: &[(&'static str, &'static str)], check: impl Fn(&Folder)) {
    check(&Folder::with(files.iter().copied()));
    check(&Folder::committed(files.iter().copied()));
}

fn link(folder: &Folder, path: &str, target: &str) {
    symlink(target, folder.path().join(path)).unwrap();
}

fn make_fifo(folder: &Folder, path: &str) {
    assert_eq!(Run::of(&mut folder.program("mkfifo", &[path])).code, 0);
}

#[test]
fn a_link_counts_by_its_text_and_is_never_followed() {
    let folder = Folder::with([("a.py", "import out\n"), ("../outside/x.py", "x = 1\n")]);
    let links =
        [("dangling.py", "none"), ("dir", "../outside"), ("loop", "loop"), ("out.py", "../outside/x.py"), ("up", ".")];
    links.into_iter().for_each(|(path, target)| link(&folder, path, target));
    let before = folder.root(&[]);
    assert_eq!(folder.listed(&[]), ["a.py", "dangling.py", "dir", "loop", "out.py", "up"]);
    folder.write("../outside/x.py", "x = 2\n");
    folder.git(&["init"]);
    folder.commit();
    assert_eq!([folder.root(&[]), folder.root(&["--rev", "HEAD"])], [before.clone(), before.clone()]);

    folder.remove("loop");
    folder.write("loop", "loop");
    assert_ne!(folder.root(&[]), before, "a file that holds the link's text is not the link");
    assert_eq!(folder.run(&["fp", "out.py"]).code, 0, "a file that the user names may lie anywhere");
}

#[test]
fn a_tracked_folder_that_became_a_link_is_not_entered() {
    let folder = Folder::committed([("src/deep/a.py", "x = 1\n")]);
    folder.rename("src", "../outside");
    link(&folder, "src", "../outside");
    assert_eq!(folder.listed(&[]), ["src"]);
}

#[test]
fn no_import_or_setting_leads_outside() {
    let folder = Folder::with([
        ("pyproject.toml", "[tool.pytest.ini_options]\npythonpath = [\"../outside\"]\n"),
        ("a.py", "import x\nfrom ..outside import x\n"),
        ("go.mod", "module m\nreplace o => ../outside\n"),
        ("a.go", "package m\nimport (_ \"o\"; _ \"../outside\")\n//go:embed ../outside/x.py\nvar s string\n"),
        ("a.js", "import '../outside/x.js';\n"),
        ("lib.rs", "#[path = \"../outside/x.rs\"] mod x;\nconst S: &str = include_str!(\"../outside/x.py\");\n"),
    ]);
    let before = folder.root(&["--no-cache"]);
    for (name, text) in [("x.py", "x = 1"), ("x.go", "package o"), ("x.js", "f()"), ("x.rs", "fn f() {}")] {
        folder.write(format!("../outside/{name}"), text);
    }
    assert_eq!(folder.root(&["--no-cache"]), before);
    assert_eq!(folder.run(&["graph", ".", "--kind", "deps", "--json"]).json()["edges"], serde_json::json!([]));
}

#[test]
fn a_link_in_the_cache_s_place_leads_no_write_outside() {
    for (path, target) in [
        (".canontra", "../outside"),
        (".canontra/cache.bin", "../../outside/cache.bin"),
        (".canontra/.gitignore", "../../outside/new"),
    ] {
        let folder = Folder::with(SHOP.into_iter().chain([("../outside/cache.bin", "precious")]));
        fs::create_dir_all(folder.path().join(path).parent().unwrap()).unwrap();
        link(&folder, path, target);
        assert_eq!(folder.root(&[]), folder.root(&["--no-cache"]));
        for action in ["info", "verify", "prune", "clean"] {
            assert_eq!(folder.run(&["cache", action]).code, 0, "{path}: {action}");
        }
        assert_eq!(folder.path().join("../outside").read_dir().unwrap().count(), 1);
        assert_eq!(fs::read(folder.path().join("../outside/cache.bin")).unwrap(), b"precious");
    }
}

#[test]
fn linked_settings_are_refused_and_a_linked_ignore_file_is_not_read() {
    either_way(&[("a.py", ""), ("../rules", "a.py\n")], |folder| {
        link(folder, ".gitignore", "../rules");
        folder.write("sub/a.py", "");
        assert_eq!(folder.listed(&[]), [".gitignore", "a.py", "sub/a.py"]);
        link(folder, "canontra.toml", "../rules");
        folder.run(&["repo"]).assert_fails(4, "canontra.toml: it must be a regular file");
    });
}

#[test]
fn a_repository_s_settings_run_nothing_and_move_nothing() {
    let folder = Folder::committed([("a.py", ""), ("../outside/b.py", "")]);
    folder.write("new.py", "");
    folder.git(&["config", "core.fsmonitor", "touch ran"]);
    folder.git(&["config", "core.worktree", "../../outside"]);
    assert_eq!(folder.listed(&[]), ["a.py", "new.py"]);
    assert!(!folder.path().join("ran").exists());
}

#[test]
fn a_stored_path_that_leaves_the_root_is_refused() {
    let folder = Folder::committed([("a.py", "")]);
    folder.write("../tree.txt", format!("040000 tree {}\t..\n", folder.git(&["rev-parse", "HEAD^{tree}"]).trim()));
    let input = File::open(folder.path().join("../tree.txt")).unwrap();
    let forged = Run::of(folder.program("git", &["mktree"]).stdin(input)).out;
    folder.run(&["repo", "--rev", forged.trim()]).assert_fails(4, "outside the root");
}

#[test]
fn a_path_with_a_nul_is_refused() {
    let refusal = canontra_repo::Repo::open("a\0b".as_ref()).unwrap_err().to_string();
    assert!(refusal.contains("NUL"), "{refusal}");
}

#[test]
fn a_fifo_never_blocks_the_run() {
    either_way(&[("a.py", ""), ("was.py", "")], |folder| {
        folder.remove("was.py");
        fs::create_dir(folder.path().join(".canontra")).unwrap();
        for path in ["was.py", "new.py", "go.mod", "canontra.toml", ".canontra/cache.bin"] {
            make_fifo(folder, path);
        }
        assert_eq!(folder.listed(&[]), ["a.py"]);
    });
    let folder = Folder::with([("sub/a.py", "")]);
    make_fifo(&folder, "sub/.gitignore");
    assert_eq!(folder.listed(&[]), ["sub/a.py"]);
    folder.git(&["init"]);
    folder.run(&["repo"]).assert_fails(4, "sub/.gitignore: git would wait");
}

#[test]
fn a_file_over_the_limit_is_reported_and_counts_by_its_bytes() {
    let folder = Folder::with([("big.py", "")]);
    File::create(folder.path().join("big.py")).unwrap().set_len(MOST_BYTES + 1).unwrap();
    let run = folder.run(&["repo", "--json"]);
    assert!(run.code == 0 && run.err.contains("big.py: it is larger than 50 MiB"), "{run:?}");
    assert_eq!(run.json()["files"][0]["status"], "skipped");
    assert_eq!(run.json()["files"][0]["fingerprints"]["f0"], Digest::of(&vec![0; MOST_BYTES as usize + 1]).to_string());
    folder.run(&["fp", "big.py"]).assert_fails(4, "50 MiB");
}

#[test]
fn sixty_four_folders_are_the_most() {
    either_way(&[("a.py", "")], |folder| {
        folder.write("d/".repeat(64) + "a.py", "");
        assert_eq!(folder.listed(&[]).len(), 2);
        folder.write("d/".repeat(65) + "a.py", "");
        folder.run(&["repo"]).assert_fails(4, "more than 64 deep");
    });
}

#[test]
fn with_no_home_the_answer_is_the_same() {
    let folder = Folder::committed(SHOP);
    folder.write("../file", "");
    let wanted = folder.root(&["--no-cache"]);
    let mut command = folder.command(&["repo", "--hash"]);
    assert_eq!(Run::of(command.env_remove("HOME").env_remove("CANONTRA_HOME")).digest(), wanted);
    command.env("CANONTRA_HOME", folder.path().join("../file/canontra"));
    assert_eq!(Run::of(&mut command).digest(), wanted);
    assert!(!folder.path().join(".canontra").exists());
}

#[test]
fn a_read_only_folder_gives_the_same_answer_and_an_unreadable_file_gives_none() {
    let folder = Folder::with(SHOP);
    let wanted = folder.root(&["--no-cache"]);
    let set_mode =
        |path: &str, mode| fs::set_permissions(folder.path().join(path), PermissionsExt::from_mode(mode)).unwrap();
    // Permissions do not bind root, so then the command runs as nobody, from where nobody can reach it.
    let program = folder.path().with_file_name("canontra");
    assert_eq!(Run::of(&mut folder.program("cp", &[env!("CARGO_BIN_EXE_canontra"), "../canontra"])).code, 0);
    let mut command = folder.program(program.to_str().unwrap(), &["repo", "--hash"]);
    if folder.path().metadata().unwrap().uid() == 0 {
        command.uid(65534).gid(65534);
    }
    set_mode("..", 0o777);
    set_mode(".", 0o555);
    assert_eq!(Run::of(&mut command).digest(), wanted);
    assert!(!folder.path().join(".canontra").exists());
    set_mode(".", 0o755);
    set_mode("uv.lock", 0);
    Run::of(&mut command).assert_fails(4, "uv.lock");
}
