//! What the project's settings turn JSX into.

use super::tsconfig::Configs;
use crate::{Sources, split};

/// The text that each element mentions.
pub(super) const FACTORY: &str = "jsx";

/// How the names of the files start in which a compiler other than TypeScript's is set up.
const SETTINGS_FILES: [&str; 5] = [".babelrc", "babel.config.", ".swcrc", "vite.config.", "vitest.config."];
const FACTORY_OPTIONS: [&str; 4] = ["pragma", "pragmaFrag", "jsxFactory", "jsxFragment"];
const SOURCE_OPTIONS: [&str; 2] = ["importSource", "jsxImportSource"];

/// The choices of all settings files in a tree, whichever files each applies to.
pub(super) struct Jsx {
    /// The first name of each factory.
    pub factories: Vec<String>,
    /// The specifier of each automatic runtime.
    pub runtimes: Vec<String>,
}

impl Jsx {
    pub fn read(sources: &Sources, configs: &Configs) -> Jsx {
        let (mut factories, mut packages) = configs.jsx();
        let is_settings = |&file: &_| SETTINGS_FILES.iter().any(|start| split(sources.path(file)).1.starts_with(start));
        for text in sources.ids().filter(is_settings).filter_map(|file| sources.text(file)) {
            let words =
                || text.split(|c: char| c.is_whitespace() || "\"'`:,{}[]".contains(c)).filter(|it| !it.is_empty());
            for (option, value) in words().zip(words().skip(1)) {
                factories.extend(FACTORY_OPTIONS.contains(&option).then(|| value.to_owned()));
                packages.extend(SOURCE_OPTIONS.contains(&option).then(|| value.to_owned()));
            }
        }
        factories.iter_mut().for_each(|path| path.truncate(path.find('.').unwrap_or(path.len())));
        let runtimes = |package| ["jsx-runtime", "jsx-dev-runtime"].map(|module| format!("{package}/{module}"));
        let mut jsx = Jsx { factories, runtimes: packages.iter().flat_map(runtimes).collect() };
        for names in [&mut jsx.factories, &mut jsx.runtimes] {
            names.sort_unstable();
            names.dedup();
        }
        jsx
    }
}
