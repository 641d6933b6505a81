//! What a runner's command line says: which runner it starts, and whether it runs only a part of a file.

use std::path::Path;

use canontra_reach::Runner;

/// The runner that a command starts, and where its own arguments begin.
pub(crate) fn runner_of(argv: &[String]) -> Option<(Runner, usize)> {
    argv.iter().enumerate().find_map(|(index, word)| {
        let after = |wanted: &str| Some(index + argv[index..].iter().position(|word| word == wanted)? + 1);
        match program_name(word) {
            "pytest" | "py.test" | "pytest-3" => Some((Runner::Pytest, index + 1)),
            "jest" => Some((Runner::Jest, index + 1)),
            "vitest" => Some((Runner::Vitest, index + 1)),
            "mocha" => Some((Runner::Mocha, index + 1)),
            "node" | "tsx" => Some((Runner::Node, after("--test")?)),
            "go" => Some((Runner::Go, after("test")?)),
            "cargo" => Some((Runner::Cargo, after("test")?)),
            _ => None,
        }
    })
}

pub(crate) fn program_name(word: &str) -> &str {
    let name = Path::new(word).file_name().and_then(|name| name.to_str()).unwrap_or(word);
    [".exe", ".cmd", ".js", ".mjs"].iter().find_map(|extension| name.strip_suffix(extension)).unwrap_or(name)
}

/// Whether a command runs a script of `package.json`, which is taken to start the package's runner.
pub(crate) fn is_package_script(argv: &[String]) -> bool {
    matches!(argv, [manager, verb, ..]
        if ["npm", "pnpm", "yarn"].contains(&program_name(manager)) && (verb == "run" || verb.starts_with("test")))
}

/// The first of a runner's arguments that may keep it from running all of a file's tests.
pub(crate) fn narrowing<'a>(runner: Runner, arguments: &[&'a str]) -> Option<&'a str> {
    let options = match runner {
        Runner::Pytest => {
            "--deselect --lf --last-failed --sw --stepwise --sw-skip --stepwise-skip --co --collect-only \
             --setup-only --setup-plan --splits --testmon --shard-id --picked"
        }
        Runner::Jest => {
            "--testNamePattern --test-name-pattern --selectProjects --ignoreProjects --filter --shard --onlyChanged -o \
             --onlyFailures -f --changedSince --lastCommit --listTests"
        }
        Runner::Vitest => {
            "--testNamePattern --test-name-pattern --project --tags-filter --tagsFilter --shard --changed"
        }
        Runner::Mocha => "--grep --fgrep",
        Runner::Node => "--test-name-pattern --test-skip-pattern --test-only --test-rerun-failures",
        Runner::Go => "-run -skip -short -list -test.run -test.skip -test.short -test.list -c -n",
        // A filter is a bare word there, and shows in the report.
        Runner::Cargo => "--skip --exact --ignored --list --no-run",
    };
    let narrows = |argument: &&str| {
        let name = argument.split('=').next().unwrap_or_default();
        // Short options may be run together, as in `-xk name`.
        let short = argument.strip_prefix('-').unwrap_or_default().trim_start_matches(['x', 'v', 'q', 's', 'l', 'i']);
        options.split_whitespace().any(|option| name == option || name.strip_prefix('-') == Some(option))
            || match runner {
                Runner::Pytest => short.starts_with(['k', 'm']) || argument.contains(".py::"),
                Runner::Jest => short.starts_with('t'),
                Runner::Vitest => short.starts_with('t') || is_file_and_line(argument),
                Runner::Mocha => short.starts_with(['g', 'f']),
                Runner::Node | Runner::Go | Runner::Cargo => false,
            }
    };
    arguments.iter().copied().find(narrows)
}

fn is_file_and_line(argument: &str) -> bool {
    argument.rsplit_once(':').is_some_and(|(file, line)| !file.starts_with('-') && line.parse::<u32>().is_ok())
}

/// The arguments that say which files are compiled: Cargo's features, Go's tags.
pub(crate) fn build_options(runner: Runner, argv: &[String]) -> Vec<String> {
    let (with_value, alone): (&[&str], &[&str]) = match runner {
        Runner::Go => (&["-tags", "--tags", "-mod"], &["-race"]),
        Runner::Cargo => (&["--features", "-F", "--target"], &["--all-features", "--no-default-features"]),
        _ => return Vec::new(),
    };
    let is_kept = |&(index, word): &(usize, &String)| {
        let is_value = index > 0 && with_value.contains(&&*argv[index - 1]);
        is_value || alone.contains(&&**word) || with_value.contains(&word.split('=').next().unwrap_or_default())
    };
    argv.iter().enumerate().filter(is_kept).map(|(_, word)| word.clone()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_are_told_apart() {
        for (line, runner, narrowed) in [
            ("uv run python -m pytest -x -W ignore::UserWarning", Runner::Pytest, None),
            (".venv/bin/pytest -xk total", Runner::Pytest, Some("-xk")),
            ("pytest tests/test_a.py::test_one", Runner::Pytest, Some("tests/test_a.py::test_one")),
            ("node --no-warnings node_modules/jest/bin/jest.js --testTimeout=9", Runner::Jest, None),
            ("npx jest --testNamePattern=adds", Runner::Jest, Some("--testNamePattern=adds")),
            ("pnpm vitest run a.test.ts:12", Runner::Vitest, Some("a.test.ts:12")),
            ("node --import tsx --test --test-only", Runner::Node, Some("--test-only")),
            ("go test -race -tags slow", Runner::Go, None),
            ("go test --run=Total", Runner::Go, Some("--run=Total")),
            ("cargo +stable test -- --ignored", Runner::Cargo, Some("--ignored")),
        ] {
            let words: Vec<&str> = line.split(' ').collect();
            let (found, start) = runner_of(&Vec::from_iter(words.iter().map(|&word| word.to_owned()))).unwrap();
            assert_eq!((found, narrowing(found, &words[start..])), (runner, narrowed), "{line}");
        }
    }
}
