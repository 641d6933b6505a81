//! The command line. Help, completions and the man page come from these definitions.

use std::path::PathBuf;

use canontra::{Dialect, Tier};
use canontra_repo::TreeTiers;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::input::known_languages;

/// Fingerprints that see programs, not bytes.
#[derive(Debug, Parser)]
#[command(
    version,
    after_help = "Examples:\n  canontra diff --base origin/main\n  canontra impact\n  canontra test\n\n\
                  Exit codes: 0 same or done, 1 changed, 2 bad command line, 3 syntax error, \
                  4 I/O error or limit."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Print the nine tiers of each file
    #[command(after_help = "Examples:\n  canontra fp --symbols src/cart.py\n  \
                            git show HEAD:src/cart.py | canontra fp --hash -l python -")]
    Fp(Fp),
    /// Compare two files or two folders, tier by tier
    #[command(after_help = "Examples:\n  canontra compare old/cart.py cart.py\n  \
                            canontra compare --tier f2 old/cart.py cart.py")]
    Compare(Compare),
    /// Print the tiers of a tree and of its files
    #[command(after_help = "Examples:\n  canontra repo\n  canontra repo --hash services/api")]
    Repo(Repo),
    /// Say what a change means: which symbols it touches, and whether it breaks the API
    #[command(after_help = "Examples:\n  canontra diff\n  canontra diff --base origin/main --fail-on breaking\n  \
                            canontra diff v1.2.0 v1.3.0 --format markdown\n  canontra diff HEAD~3 -- src/\n  \
                            canontra diff old/cart.py cart.py")]
    Diff(crate::diff::Arguments),
    /// List the tests that a change can reach, with the commands that run them
    #[command(after_help = "Examples:\n  canontra impact\n  canontra impact --base origin/main --shard 1/4 --json\n  \
                            canontra impact --replay 100")]
    Impact(crate::impact::Arguments),
    /// Print a cache key for some paths and all that they reach
    #[command(after_help = "Examples:\n  canontra key packages/web\n  canontra key --exact src")]
    Key(crate::key::Arguments),
    /// Draw the calls, control flow, data flow or imports of a file or a tree
    #[command(after_help = "Examples:\n  canontra graph . --kind deps --format svg > deps.svg\n  \
                            canontra graph src/cart.py --kind cfg --function Cart.total --format mermaid")]
    Graph(Graph),
    /// List what a symbol uses, and what uses it
    #[command(after_help = "Examples:\n  canontra slice Cart.total\n  canontra slice --depth 1 src/cart.py:total")]
    Slice(Slice),
    /// Run the tests that have no receipt, and record those that pass
    #[command(after_help = "Examples:\n  canontra test\n  canontra test --dry-run\n  \
                            canontra test --base origin/main -- uv run pytest -x")]
    Test(crate::test::Arguments),
    /// Inspect, carry and trust the receipts of tests that passed
    #[command(
        subcommand,
        after_help = "Examples:\n  canontra receipts export team.receipts\n  canontra receipts import team.receipts"
    )]
    Receipts(crate::receipts::Action),
    /// Print what each save changes
    #[command(after_help = "Examples:\n  canontra watch\n  canontra watch --json services/api")]
    Watch(Watch),
    /// Inspect or tidy a tree's cache
    #[command(after_help = "Examples:\n  canontra cache info\n  canontra cache clean services/api")]
    Cache(Cache),
    /// Print a completion script for a shell
    #[command(after_help = "Examples:\n  source <(canontra completions bash)\n  \
                            canontra completions fish > ~/.config/fish/completions/canontra.fish")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page
    #[command(after_help = "Examples:\n  canontra man | man -l -\n  canontra man > ~/.local/share/man/man1/canontra.1")]
    Man,
}

#[derive(Debug, Args)]
pub struct Fp {
    /// The files, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Print one JSON document for each file, on a line of its own
    #[arg(long, conflicts_with = "hash")]
    pub json: bool,
    /// Print one digest: F4, unless --tier names another
    #[arg(long, conflicts_with = "symbols")]
    pub hash: bool,
    /// Print only this tier
    #[arg(long, value_parser = tier_parser(), ignore_case = true)]
    pub tier: Option<Tier>,
    /// The language or extension to read the files as
    #[arg(short, long, value_parser = dialect)]
    pub language: Option<Dialect>,
    /// Also print a digest for each top-level symbol and method
    #[arg(long)]
    pub symbols: bool,
}

#[derive(Debug, Args)]
pub struct Compare {
    /// The first file or folder, or - for standard input
    pub a: PathBuf,
    /// The second
    pub b: PathBuf,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// The tier that decides the exit code [default: f4, or f_w4 for folders]
    #[arg(long, value_parser = any_tier_parser(), ignore_case = true)]
    pub tier: Option<String>,
    /// The language or extension to read the files as
    #[arg(short, long, value_parser = dialect)]
    pub language: Option<Dialect>,
}

#[derive(Debug, Args)]
pub struct Repo {
    /// The root of the tree
    #[arg(default_value = ".")]
    pub dir: PathBuf,
    /// Print JSON, with every tier of every file
    #[arg(long, conflicts_with = "hash")]
    pub json: bool,
    /// Print only the root digest, F_W4
    #[arg(long)]
    pub hash: bool,
    /// Read a git revision, without checking it out
    #[arg(long)]
    pub rev: Option<String>,
    /// Neither read nor write the cache
    #[arg(long)]
    pub no_cache: bool,
}

#[derive(Debug, Args)]
pub struct Graph {
    /// A file, a folder, or - for standard input
    pub path: PathBuf,
    /// Which graph
    #[arg(long, default_value = "calls")]
    pub kind: GraphKind,
    /// Draw only this function: name, Class.method or path:name
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    /// How to write it
    #[arg(long, default_value = "dot")]
    pub format: GraphFormat,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    pub json: bool,
    /// The language or extension to read a file as
    #[arg(short, long, value_parser = dialect)]
    pub language: Option<Dialect>,
    /// Neither read nor write the cache
    #[arg(long)]
    pub no_cache: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum GraphKind {
    /// What calls what
    Calls,
    /// Control flow: basic blocks
    Cfg,
    /// Data flow: definitions and uses, or for a tree the data that crosses files
    Dfg,
    /// What imports what
    Deps,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum GraphFormat {
    /// For Graphviz
    Dot,
    /// For Markdown
    Mermaid,
    /// A picture
    Svg,
    /// For programs
    Json,
}

#[derive(Debug, Args)]
pub struct Slice {
    /// name, Class.method, path:name, or a path for all of a file
    pub symbol: String,
    /// The root of the tree [default: the repository round the current folder]
    pub dir: Option<PathBuf>,
    /// Follow at most this many steps each way
    #[arg(long, value_name = "N")]
    pub depth: Option<std::num::NonZeroU32>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Neither read nor write the cache
    #[arg(long)]
    pub no_cache: bool,
}

#[derive(Debug, Args)]
pub struct Watch {
    /// The root of the tree
    #[arg(default_value = ".")]
    pub dir: PathBuf,
    /// Print one JSON document for each save, on a line of its own
    #[arg(long)]
    pub json: bool,
    /// Neither read nor write the cache
    #[arg(long)]
    pub no_cache: bool,
}

#[derive(Debug, Args)]
pub struct Cache {
    /// What to do
    pub action: CacheAction,
    /// The root of the tree
    #[arg(default_value = ".")]
    pub dir: PathBuf,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum CacheAction {
    /// Print its size and state
    Info,
    /// Check every page, and the cached answer against a fresh one; exit 1 on a fault
    Verify,
    /// Keep only what the work tree needs
    Prune,
    /// Remove it
    Clean,
}

fn any_tier_parser() -> PossibleValuesParser {
    PossibleValuesParser::new(Tier::ALL.map(Tier::key).into_iter().chain(TreeTiers::NAMES.map(|(key, _)| key)))
}

fn tier_parser() -> impl TypedValueParser<Value = Tier> {
    PossibleValuesParser::new(Tier::ALL.map(|tier| PossibleValue::new(tier.key()).help(tier.name())))
        .try_map(|key| Tier::from_key(&key).ok_or("no such tier"))
}

fn dialect(name: &str) -> Result<Dialect, String> {
    Dialect::named(name).ok_or_else(known_languages)
}
