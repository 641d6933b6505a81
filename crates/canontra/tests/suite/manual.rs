//! The docs keep up with the command, and their links lead somewhere.

use std::path::{Path, PathBuf};

use crate::support::Folder;

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn add_help(folder: &Folder, command: &[&str], page: &mut String) {
    let help = folder.run(&[command, &["--help"]].concat()).out.replace(".exe", "");
    let lines: Vec<&str> = help.lines().map(str::trim_end).collect();
    let title = [&["canontra"], command].concat().join(" ");
    page.push_str(&format!("\n## {title}\n\n```text\n{}\n```\n", lines.join("\n")));
    for name in subcommands(&help) {
        add_help(folder, &[command, &[name]].concat(), page);
    }
}

/// The commands that a help text lists.
pub fn subcommands(help: &str) -> impl Iterator<Item = &str> {
    let listed = help.lines().skip_while(|&line| line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    listed.filter_map(|line| line.split_whitespace().next()).filter(|&name| name != "help")
}

#[test]
fn each_command_has_examples_in_its_help_and_a_section_in_the_man_page() {
    let folder = Folder::with([("empty", "")]);
    let page = folder.run(&["man"]).out;
    for name in subcommands(&folder.run(&["--help"]).out) {
        assert!(folder.run(&[name, "--help"]).out.contains("Examples:\n  "), "{name}");
        assert!(page.contains(&format!(".SH \"CANONTRA {}\"", name.to_uppercase())), "{name}");
    }
}

#[test]
fn the_page_of_commands_is_their_help() {
    let mut page =
        "# Commands\n\nThis page is generated from `--help`. Results go to standard output, and all else to \
                    standard error.\n"
            .to_owned();
    add_help(&Folder::with([("empty", "")]), &[], &mut page);
    let path = root().join("docs/commands.md");
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        std::fs::write(&path, &page).unwrap();
    }
    let written = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(written == page, "docs/commands.md is out of date: run this test with INSTA_UPDATE=always");
}

#[test]
fn links_lead_to_pages_and_headings() {
    let (mut pending, mut broken) = (
        ["README.md", "ARCHITECTURE.md", "CONTRIBUTING.md", "docs"].map(|name| root().join(name)).to_vec(),
        Vec::new(),
    );
    while let Some(page) = pending.pop() {
        let Ok(text) = std::fs::read_to_string(&page) else {
            pending.extend(page.read_dir().unwrap().map(|entry| entry.unwrap().path()));
            continue;
        };
        let prose = text.split('`').step_by(2).collect::<String>();
        for link in prose.split("](").skip(1).filter_map(|rest| rest.split(')').next()).filter(|it| !it.contains("://"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_heading = |line: &str| {
                let words = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
                line.starts_with('#')
                    && words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "") == anchor
            };
            let has_anchor =
                anchor.is_empty() || std::fs::read_to_string(&target).is_ok_and(|it| it.lines().any(is_heading));
            if !target.exists() || !has_anchor {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
