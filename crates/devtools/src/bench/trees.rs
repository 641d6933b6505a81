//! The commands that read a tree, each timed on a copy that is committed to git.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant, SystemTime};

use canontra_engine::Dialect;

use super::timer::{Race, Timer, median, milliseconds};
use crate::{Result, files, git, sources};

pub const COLD: &str = "source files | MB | cold | ast-grep | two threads against one | peak memory";
pub const CACHED: &str = "`git status` | `repo --hash` | `impact`, a new function | `impact`, a new file";
pub const DIFF: &str = "a body, in 500 lines | a body, in 3,000 lines | a private function | a public function";
pub const REFORMATTED: &str = "as two folders | against `HEAD` | against `HEAD`, with no cache";
pub const COMMANDS: &str = "`repo --json` | `graph`, imports | `graph`, calls | `slice` | `key` | `watch`";

const COLD_RUN: [&str; 3] = ["repo", "--hash", "--no-cache"];
/// How long `watch` waits for a save to end.
const DEBOUNCE: Duration = Duration::from_millis(40);

/// A committed copy of a tree.
pub struct Checkout<'t> {
    pub name: String,
    pub root: PathBuf,
    sources: Vec<(PathBuf, Dialect)>,
    timer: &'t Timer,
}

impl<'t> Checkout<'t> {
    pub fn of(tree: &Path, timer: &'t Timer) -> Result<Checkout<'t>> {
        let root = timer.folder()?;
        copy(tree, &root)?;
        commit(&root)?;
        let name = tree.file_name().unwrap_or(tree.as_os_str()).display().to_string();
        let sources = sources(std::slice::from_ref(&root))?;
        if sources.is_empty() {
            return Err(format!("{} has no source files", tree.display()).into());
        }
        Ok(Checkout { name, root, sources, timer })
    }

    pub fn cold(&self, ast_grep: &Path) -> Result<Vec<String>> {
        let Checkout { root, sources, timer, .. } = self;
        let bytes = sources.iter().map(|(path, _)| Ok(path.metadata()?.len())).sum::<Result<u64>>()?;
        let race = timer.race(self.ours(&COLD_RUN), timer.command(ast_grep, root, &["run", "-p", "f($A)", "."]))?;
        let [one, two] = ["1", "2"].map(|threads| {
            let mut command = self.ours(&COLD_RUN);
            command.env("RAYON_NUM_THREADS", threads);
            command
        });
        Ok(vec![
            sources.len().to_string(),
            format!("{:.1}", bytes as f64 / 1e6),
            race.cell(),
            milliseconds(race.peer),
            format!("{:.2}", timer.race(one, two)?.ratio),
            timer.peak(root, &COLD_RUN)?,
        ])
    }

    pub fn cached(&self) -> Result<Vec<String>> {
        let warm = self.beside_status(&["repo", "--hash"])?;
        let (path, text) = self.with_new_function("added")?;
        let impact = || Ok(self.beside_status(&["impact", "--json"])?.cell());
        let new_function = self.while_edited(path, &text, impact)?;
        let new_file = self.while_edited(&self.root.join("added.txt"), "", impact)?;
        Ok(vec![milliseconds(warm.peer), warm.cell(), new_function, new_file])
    }

    pub fn diff(&self) -> Result<Vec<String>> {
        let bodies = [self.with_changed_body(500)?, self.with_changed_body(3000)?];
        let functions = [self.with_new_function("_added")?, self.with_new_function("Added")?];
        let diff = || Ok(self.beside_status(&["diff"])?.cell());
        bodies.iter().chain(&functions).map(|(path, text)| self.while_edited(path, text, diff)).collect()
    }

    pub fn reformatted(&self, tree: &Path) -> Result<Vec<String>> {
        let copy = Checkout::of(&self.root, self.timer)?;
        self::copy(tree, &copy.root)?;
        let original = self.root.to_string_lossy();
        let beside_cold = |arguments: &[&str]| Ok(self.timer.race(copy.ours(arguments), self.ours(&COLD_RUN))?.cell());
        [&["diff", &original, "."][..], &["diff"], &["diff", "--no-cache"]].into_iter().map(beside_cold).collect()
    }

    pub fn commands(&self) -> Result<Vec<String>> {
        let file = self.middle_file().0.strip_prefix(&self.root)?.to_string_lossy();
        let commands = [
            &["repo", "--json"][..],
            &["graph", ".", "--kind", "deps", "--json"],
            &["graph", ".", "--kind", "calls", "--json"],
            &["slice", &file],
            &["key", "."],
        ];
        let times = commands.into_iter().map(|arguments| self.timer.time(self.ours(arguments)));
        times.chain([self.watch()]).map(|time| time.map(milliseconds)).collect()
    }

    /// The median seconds from the end of `watch`'s wait to its report.
    fn watch(&self) -> Result<f64> {
        let mut child = self.ours(&["watch", "--json"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (out, err) = child.stdout.take().zip(child.stderr.take()).ok_or("`watch` has no pipes")?;
        let (mut reports, mut notes) = (BufReader::new(out).lines(), BufReader::new(err).lines());
        notes.find(|line| line.as_ref().is_ok_and(|line| line.starts_with("watching")));
        let save = |turn: u32| {
            let (path, text) = self.with_new_function(&format!("added_{turn}"))?;
            std::thread::sleep(5 * DEBOUNCE);
            let start = Instant::now();
            fs::write(path, text)?;
            reports.next().ok_or("`watch` has ended")??;
            Ok(start.elapsed().saturating_sub(DEBOUNCE).as_secs_f64())
        };
        let times: Result<Vec<f64>> = (0..self.timer.runs).map(save).collect();
        child.kill()?;
        child.wait()?;
        git(&self.root, &["checkout", "--", "."])?;
        Ok(median(times?))
    }

    fn ours(&self, arguments: &[&str]) -> Command {
        self.timer.ours(&self.root, arguments)
    }

    fn beside_status(&self, arguments: &[&str]) -> Result<Race> {
        self.timer.race(self.ours(arguments), self.timer.command("git", &self.root, &["status", "--porcelain"]))
    }

    fn while_edited<T>(&self, path: &Path, text: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let before = fs::read(path).ok();
        fs::write(path, text)?;
        let result = work();
        before.map_or_else(|| fs::remove_file(path), |bytes| write_settled(path, &bytes))?;
        result
    }

    fn middle_file(&self) -> &(PathBuf, Dialect) {
        &self.sources[self.sources.len() / 2]
    }

    /// A function whose name starts with a capital is public.
    fn with_new_function(&self, name: &str) -> Result<(&Path, String)> {
        let (path, dialect) = self.middle_file();
        let function = match (dialect.language(), name.starts_with(char::is_uppercase)) {
            ("python", _) => format!("def {name}(): return 1"),
            ("go", _) => format!("func {name}() {{}}"),
            ("rust", false) => format!("fn {name}() {{}}"),
            ("rust", true) => format!("pub fn {name}() {{}}"),
            (_, false) => format!("function {name}() {{}}"),
            (_, true) => format!("export function {name}() {{}}"),
        };
        Ok((path, format!("{}\n{function}\n", fs::read_to_string(path)?)))
    }

    /// The file whose length is nearest to some lines, with the comparison of one `if` turned round.
    fn with_changed_body(&self, lines: usize) -> Result<(&Path, String)> {
        let edited = self.sources.iter().filter_map(|(path, _)| {
            let text = fs::read_to_string(path).ok()?;
            let line = text.lines().find(|line| line.trim_start().starts_with("if ") && line.contains(" =="))?;
            Some((&**path, text.replacen(line, &line.replacen(" ==", " !=", 1), 1)))
        });
        Ok(edited.min_by_key(|(_, text)| text.lines().count().abs_diff(lines)).ok_or("no file compares anything")?)
    }
}

/// Makes a folder a repository with one commit.
pub fn commit(root: &Path) -> Result {
    let settings = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"];
    for arguments in [&["init"][..], &["add", "--all"], &["commit", "--quiet", "--message=bench"]] {
        git(root, &[&settings, arguments].concat())?;
    }
    Ok(())
}

fn copy(tree: &Path, root: &Path) -> Result {
    for path in files(tree)? {
        let relative = path.strip_prefix(tree)?;
        if !relative.iter().any(|part| part == ".git" || part == ".canontra") {
            let target = root.join(relative);
            fs::create_dir_all(target.parent().unwrap_or(root))?;
            write_settled(&target, &fs::read(&path)?)?;
        }
    }
    Ok(())
}

/// Writes a file with an earlier time, since git reads again whatever is as young as its index.
fn write_settled(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    fs::write(path, bytes)?;
    File::options().write(true).open(path)?.set_modified(SystemTime::now() - Duration::from_secs(60))
}
