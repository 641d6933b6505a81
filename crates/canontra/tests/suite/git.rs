//! The shapes that an ordinary repository takes.

use crate::folders::SHOP;
use crate::support::{Folder, Run};

const HEAD: [&str; 2] = ["--rev", "HEAD"];

fn shop_root() -> String {
    Folder::with(SHOP).root(&[])
}

#[track_caller]
fn assert_is_shop(folder: &Folder, dir: &str) {
    assert_eq!([folder.root(&[dir]), folder.root(&[dir, "--rev", "HEAD"])], [shop_root(), shop_root()]);
}

#[test]
fn tracked_and_unignored_files_count() {
    let folder = Folder::committed([("tracked.log", ""), ("deleted", "")]);
    folder.remove("deleted");
    for (path, text) in
        [(".gitignore", "*.log"), (".git/info/exclude", "mine"), ("new", ""), ("a.log", ""), ("mine", "")]
    {
        folder.write(path, text);
    }
    assert_eq!(folder.listed(&[]), [".gitignore", "new", "tracked.log"]);
    assert_eq!(folder.listed(&HEAD), ["deleted", "tracked.log"]);
}

#[test]
fn a_repository_with_no_commit_has_a_root_and_no_revision() {
    let folder = Folder::with(SHOP);
    folder.run(&["repo", "--rev", "HEAD"]).assert_fails(4, "git");
    folder.git(&["init"]);
    assert_eq!(folder.root(&[]), shop_root());
    folder.run(&["repo", "--rev", "HEAD"]).assert_fails(2, "`HEAD` is no revision");
    folder.run(&["repo", "--rev=--output=x"]).assert_fails(2, "no revision");
}

#[test]
fn linked_work_trees_and_shallow_and_sparse_clones_have_the_same_root() {
    let origin = Folder::committed(SHOP.into_iter().take(1));
    SHOP.into_iter().for_each(|(path, text)| origin.write(path, text));
    origin.commit();
    origin.git(&["worktree", "add", "../linked"]);
    origin.git(&["clone", "--depth=1", &origin.url(), "../shallow"]);
    origin.git(&["clone", "--sparse", &origin.url(), "../sparse"]);
    origin.git(&["-C", "../sparse", "sparse-checkout", "set", "--sparse-index", "tests"]);
    assert!(!origin.path().join("../sparse/shop").exists());
    ["../linked", "../shallow", "../sparse"].into_iter().for_each(|dir| assert_is_shop(&origin, dir));
    origin.run(&["repo", "../shallow", "--rev", "HEAD~"]).assert_fails(2, "shallow clone");
}

#[test]
fn a_partial_clone_fetches_nothing_and_says_what_it_lacks() {
    let origin = Folder::committed(SHOP);
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    origin.git(&["clone", "--filter=blob:none", "--sparse", &origin.url(), "../partial"]);
    let objects = || origin.git(&["-C", "../partial", "count-objects", "-v"]);
    let (before, run) = (objects(), origin.run(&["repo", "--hash", "../partial"]));
    assert!(run.err.contains("shop/tax.py: this clone lacks its content"), "{run:?}");
    assert_eq!(origin.root(&["../partial", "--rev", "HEAD"]), run.digest());
    assert_eq!(objects(), before);
    origin.git(&["-C", "../partial", "sparse-checkout", "disable"]);
    assert_is_shop(&origin, "../partial");
}

#[test]
fn other_object_and_reference_formats_work() {
    for format in ["--object-format=sha256", "--ref-format=reftable"] {
        let folder = Folder::with(SHOP);
        // Reftable needs git 2.45.
        if Run::of(&mut folder.program("git", &["init", format])).code == 0 || !format.contains("reftable") {
            folder.commit();
            assert_is_shop(&folder, ".");
        }
    }
}

#[test]
fn a_submodule_counts_by_its_files_or_else_by_its_commit() {
    let (inner, outer) = (Folder::committed(SHOP), Folder::committed([("a.py", "")]));
    outer.git(&["submodule", "add", &inner.url(), "lib"]);
    outer.commit();
    assert!(outer.listed(&[]).contains(&"lib/shop/tax.py".to_owned()));
    assert_eq!(outer.root(&[]), outer.root(&HEAD));
    assert_is_shop(&outer, "lib");
    outer.write("lib/new.py", "");
    assert_ne!(outer.root(&[]), outer.root(&HEAD));

    outer.git(&["clone", &outer.url(), "../clone"]);
    assert_eq!(outer.listed(&["../clone"]), [".gitmodules", "a.py", "lib"]);
    assert_eq!(outer.root(&["../clone"]), outer.root(&["../clone", "--rev", "HEAD"]));
    assert_eq!(outer.listed(&["../clone/lib"]), [""; 0]);
}

#[test]
fn a_work_tree_that_was_copied_away_from_its_repository_is_a_plain_folder() {
    let folder = Folder::with(SHOP.into_iter().chain([(".git", "gitdir: ../.git/modules/shop\n")]));
    assert_eq!(folder.root(&[]), shop_root());
}

#[test]
fn a_repository_inside_another_counts_by_its_files() {
    let folder = Folder::committed([("a.py", "")]);
    folder.write("inner/b.py", "");
    folder.git(&["init", "inner"]);
    assert_eq!(folder.listed(&[]), ["a.py", "inner/b.py"]);
}

#[test]
fn a_subfolder_is_a_tree_of_its_own_even_if_it_is_ignored() {
    let folder = Folder::with([(".gitignore", "/ignored\n")]);
    for (path, text) in SHOP {
        ["sub", "ignored"].into_iter().for_each(|dir| folder.write(format!("{dir}/{path}"), text));
    }
    folder.git(&["init"]);
    folder.commit();
    assert_is_shop(&folder, "sub");
    let from_inside = Run::of(folder.command(&["repo", "--hash"]).current_dir(folder.path().join("sub")));
    assert_eq!([from_inside.digest(), folder.root(&["ignored"])], [shop_root(), shop_root()]);
}

#[test]
fn a_merge_conflict_lists_its_file_once() {
    let folder = Folder::committed([("a.txt", "base\n")]);
    for side in ["left", "right"] {
        folder.git(&["checkout", "-b", side, if side == "left" { "HEAD" } else { "HEAD~" }]);
        folder.write("a.txt", side);
        folder.commit();
    }
    folder.git(&["read-tree", "-m", "HEAD~", "HEAD", "left"]);
    assert_eq!(folder.git(&["ls-files", "--unmerged"]).lines().count(), 3);
    assert_eq!(folder.listed(&[]), ["a.txt"]);
}

#[test]
fn with_no_git_a_work_tree_is_walked() {
    let folder = Folder::committed(SHOP);
    assert_eq!(Run::of(folder.command(&["repo", "--hash"]).env("PATH", "/nowhere")).digest(), shop_root());
    Run::of(folder.command(&["repo", "--rev", "HEAD"]).env("PATH", "/nowhere")).assert_fails(4, "not installed");
}

#[cfg(unix)]
#[test]
fn a_hook_s_variables_apply_to_its_own_repository_alone() {
    use std::os::unix::fs::PermissionsExt;
    let (folder, other) = (Folder::committed([("sub/a.py", "")]), Folder::committed(SHOP));
    let (program, other) = (env!("CARGO_BIN_EXE_canontra"), other.path().display());
    let script = format!(
        "#!/bin/sh\nset -e\nexec >../seen\nroot() {{ '{program}' repo --hash \"$@\"; }}\n\
         root; root sub; root '{other}'; root '{other}' --rev HEAD; cd sub; root\n"
    );
    folder.write(".git/hooks/pre-commit", script);
    std::fs::set_permissions(folder.path().join(".git/hooks/pre-commit"), PermissionsExt::from_mode(0o755)).unwrap();
    folder.git(&["worktree", "add", "--no-checkout", "../linked"]);
    folder.git(&["-C", "../linked", "reset", "--hard"]);
    for (dir, how) in [(".", "--all"), ("../linked", "sub/a.py")] {
        folder.write(format!("{dir}/sub/a.py"), format!("x = {how:?}\n"));
        folder.git(&["-C", dir, "commit", "--message", "change", how]);
        let (top, sub) = (folder.root(&[dir]), folder.root(&[&format!("{dir}/sub")]));
        let seen = std::fs::read_to_string(folder.path().join("../seen")).unwrap();
        assert_eq!(seen, [top, sub.clone(), shop_root(), shop_root(), sub].concat());
    }
}
