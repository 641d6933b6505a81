//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use canontra_receipts::PublicKey;
use clap::{Args, Parser, Subcommand};

const EXAMPLES: &str = "\
Examples:
  llic import SmolLM2-135M-Instruct -o model.lli
  llic build model.lli --weights SmolLM2-135M-Instruct -o model.image
  llic run model.image --prompt 'The capital of France is'

Exit codes: 0 done, 1 a failed proof, a refused image or a trap, 2 bad command line, 3 syntax error,
4 I/O error or a limit.";

/// The certifying compiler for LLI: a model goes in, and one signed, proved image comes out
#[derive(Debug, Parser)]
#[command(version, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// How many threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Parse and prove a program; no key or weights are needed
    Check {
        /// The source
        file: PathBuf,
    },
    /// Compile a program and its weights into a signed image
    Build(Build),
    /// Check an image's signature, hashes and proof
    Verify(Trusted),
    /// Print an image's instructions beside their proved shapes
    Disasm {
        /// The image, whoever signed it
        image: PathBuf,
    },
    /// Verify an image, and run it
    Run(Run),
    /// Write the LLI for a Llama-architecture model
    Import(Import),
    /// Have the compiler build itself three times over, and compare the images
    Bootstrap {
        /// The compiler's source [default: the one inside llic]
        file: Option<PathBuf>,
        /// Also write its weights, the tables of the grammar and the rules, to this safetensors file
        #[arg(long, value_name = "FILE")]
        tables: Option<PathBuf>,
    },
}

#[derive(Debug, Args)]
pub struct Build {
    /// The source
    pub file: PathBuf,
    /// A safetensors file, the index of a sharded one, or a model's folder
    #[arg(long, value_name = "PATH")]
    pub weights: Option<PathBuf>,
    /// Where to write the image
    #[arg(short, long, value_name = "IMAGE")]
    pub output: PathBuf,
    /// Compile on the machine, with the compiler that is written in LLI
    #[arg(long)]
    pub self_hosted: bool,
}

#[derive(Debug, Args)]
pub struct Trusted {
    /// The image
    pub image: PathBuf,
    /// Trust this public key, and none of the usual ones; may be repeated
    #[arg(long, value_name = "KEY")]
    pub trust: Vec<PublicKey>,
}

#[derive(Debug, Args)]
pub struct Run {
    #[command(flatten)]
    pub trusted: Trusted,
    /// The inputs: a .json object by name, or a safetensors file
    #[arg(long, value_name = "FILE")]
    pub input: Option<PathBuf>,
    /// Write the outputs to this file: JSON, or safetensors if it is named so
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Give a language model this text, and print what it goes on with
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub prompt: Option<String>,
    /// The most tokens to write after the prompt
    #[arg(long, value_name = "N", default_value_t = 128, requires = "prompt")]
    pub tokens: u32,
    /// The most instructions to run
    #[arg(long, value_name = "N", default_value_t = 200_000_000)]
    pub steps: u64,
    /// Say how long loading and running took
    #[arg(long)]
    pub time: bool,
}

#[derive(Debug, Args)]
pub struct Import {
    /// The folder, with config.json, the safetensors and tokenizer.json
    pub folder: PathBuf,
    /// Where to write the source
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// The most tokens that the model sees [default: 2048, or the model's limit if less]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub context: Option<u32>,
    /// Decode greedily even if generation_config.json asks for sampling or penalties
    #[arg(long)]
    pub greedy: bool,
}
