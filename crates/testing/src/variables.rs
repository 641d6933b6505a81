//! Which variables a runner sees. It sees no others, so no others can change a result.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;

use canontra_graph::links::HintKind;
use canontra_graph::{FileId, Sources, split};
use canontra_reach::Runner;
use canontra_receipts::SIGNING_KEY_VARIABLE;

/// These differ on every machine and much code names them, so they are hashed only if they are declared.
const PLACES: &str = "PATH HOME TMPDIR TMP TEMP USERPROFILE SYSTEMROOT";

/// These say where things are. What is found through them is hashed instead.
const LOCATING: &str = "USER LOGNAME TERM XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME SYSTEMDRIVE APPDATA LOCALAPPDATA \
    PATHEXT COMSPEC HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy SSL_CERT_FILE SSL_CERT_DIR \
    NODE_EXTRA_CA_CERTS VIRTUAL_ENV CONDA_PREFIX PYENV_* UV_* ASDF_* MISE_* VOLTA_HOME COREPACK_HOME GOROOT GOPATH GOCACHE \
    GOMODCACHE GOENV GOTOOLCHAIN GOPROXY GOPRIVATE GONOPROXY GOSUMDB GONOSUMDB CARGO_HOME CARGO_TARGET_DIR \
    CARGO_INCREMENTAL CARGO_NET_* CARGO_HTTP_* CARGO_REGISTRIES_* RUSTUP_* RUSTC_WRAPPER SCCACHE_*";

const OF_ALL_TOOLCHAINS: &str = "LANG LANGUAGE LC_* TZ LD_LIBRARY_PATH LD_PRELOAD DYLD_*";
const OF_C: &str = "CC CXX AR CFLAGS CXXFLAGS CPPFLAGS LDFLAGS PKG_CONFIG_PATH SDKROOT";

fn of_toolchain(runner: Runner) -> &'static [&'static str] {
    match runner {
        Runner::Pytest => &["PYTHON* PYTEST_* COVERAGE_* DJANGO_SETTINGS_MODULE"],
        Runner::Jest | Runner::Vitest | Runner::Mocha | Runner::Node => &[
            "NODE_ENV NODE_OPTIONS NODE_PATH NODE_ICU_DATA NODE_NO_WARNINGS NODE_PRESERVE_SYMLINKS NODE_V8_COVERAGE",
            "JEST_* VITEST_* VITE_* BABEL_* TS_NODE_*",
        ],
        Runner::Go => {
            &[OF_C, "GOFLAGS GOOS GOARCH GOAMD64 GOARM* GOEXPERIMENT GODEBUG GOWORK GOMAXPROCS GOGC GORACE CGO_*"]
        }
        Runner::Cargo => &[
            OF_C,
            "RUSTC RUSTC_BOOTSTRAP RUSTDOC RUSTFLAGS RUSTDOCFLAGS RUST_*",
            "CARGO_BUILD_* CARGO_ENCODED_* CARGO_PROFILE_* CARGO_TARGET_*",
        ],
    }
}

/// The part of this process's environment that a runner is given.
#[derive(Clone, Debug, Default)]
pub(crate) struct Variables {
    pub hashed: BTreeMap<String, OsString>,
    pub locating: BTreeMap<String, OsString>,
}

impl Variables {
    /// `named` are those that the repository's code names, and `declared` those that its settings list.
    pub fn choose(
        environment: impl IntoIterator<Item = (OsString, OsString)>,
        runner: Runner,
        named: &BTreeSet<String>,
        declared: &[String],
    ) -> Variables {
        let mut chosen = Variables::default();
        for (name, value) in environment {
            let Ok(name) = name.into_string() else { continue };
            // Windows spells `PATH` as `Path`.
            let name = if cfg!(windows) { name.to_ascii_uppercase() } else { name };
            let is_in = |list: &str| list.split_whitespace().any(|pattern| matches(pattern, &name));
            let set = if name == SIGNING_KEY_VARIABLE {
                continue;
            } else if declared.iter().any(|pattern| matches(pattern, &name)) {
                &mut chosen.hashed
            } else if is_in(PLACES) || is_in(LOCATING) && !named.contains(&name) {
                &mut chosen.locating
            } else if named.contains(&name)
                || is_in(OF_ALL_TOOLCHAINS)
                || of_toolchain(runner).iter().any(|list| is_in(list))
            {
                &mut chosen.hashed
            } else {
                continue;
            };
            set.insert(name, value);
        }
        chosen
    }
}

/// The names in a file that may be those of variables.
pub(crate) fn named_in(sources: &Sources, file: FileId) -> Vec<String> {
    const SETTINGS: [&str; 5] = ["package.json", "pyproject.toml", "pytest.ini", "setup.cfg", ".env"];
    let (links, name) = (sources.links(file), split(sources.path(file)).1);
    // A constant may hold a name that another file looks up.
    let constants =
        links.hinted(HintKind::Path).filter(|(_, text)| text.contains('_') && !text.contains(char::is_lowercase));
    let mut names = Vec::from_iter(links.hinted(HintKind::Variable).chain(constants).map(|(_, name)| name.to_owned()));
    if let Some(text) = SETTINGS.iter().any(|start| name.starts_with(start)).then(|| sources.text(file)).flatten() {
        let lines = text.lines().filter(|line| name != "package.json" || line.contains("\"test"));
        let uses = lines.flat_map(|line| line.split('$').skip(1)).map(|rest| rest.trim_start_matches('{'));
        names.extend(
            uses.filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next()).map(str::to_owned),
        );
    }
    names
}

fn matches(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |prefix| name.starts_with(prefix))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_is_hashed_passed_along_or_withheld() {
        let names =
            "APP_MODE CANONTRA_SIGNING_KEY CARGO_TARGET_DIR DB_URL GITHUB_SHA HOME PYTHONPATH RUSTFLAGS TERM TZ";
        let environment = names.split(' ').map(|name| (name.into(), OsString::new()));
        let named = ["APP_MODE", "HOME", "TERM", SIGNING_KEY_VARIABLE].map(str::to_owned).into();
        let chosen = Variables::choose(environment, Runner::Cargo, &named, &["DB_*".into(), "CANONTRA_*".into()]);
        assert_eq!(Vec::from_iter(chosen.hashed.keys()), ["APP_MODE", "DB_URL", "RUSTFLAGS", "TERM", "TZ"]);
        assert_eq!(Vec::from_iter(chosen.locating.keys()), ["CARGO_TARGET_DIR", "HOME"]);
    }

    #[test]
    fn the_manual_lists_every_variable() {
        let manual = include_str!("../../../docs/receipts.md");
        let toolchains = [Runner::Pytest, Runner::Node, Runner::Go, Runner::Cargo].map(of_toolchain).concat();
        for name in
            toolchains.iter().chain(&[PLACES, LOCATING, OF_ALL_TOOLCHAINS]).flat_map(|list| list.split_whitespace())
        {
            assert!(manual.split([' ', '`', '\n']).any(|word| word == name), "{name}");
        }
    }
}
