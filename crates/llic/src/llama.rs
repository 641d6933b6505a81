//! From a Llama-architecture model's folder to LLI.

mod config;

use std::collections::HashSet;
use std::path::Path;

use crate::tensors::Tensor;
use crate::{Error, Result, Source, Tensors, text, weights};
use config::Config;

/// What all such models share.
const DECODER: &str = include_str!("llama/decoder.lli");

/// Each weight's name, its key less `.weight`, and its dimensions.
const WEIGHTS: [(&str, &str, &str); 12] = [
    ("embedding", "model.embed_tokens", "VOCABULARY, HIDDEN"),
    ("attention_norm", "model.layers.*.input_layernorm", "LAYERS, HIDDEN"),
    ("w_query", "model.layers.*.self_attn.q_proj", "LAYERS, HEADS, HEAD, HIDDEN"),
    ("w_key", "model.layers.*.self_attn.k_proj", "LAYERS, KEY_HEADS, HEAD, HIDDEN"),
    ("w_value", "model.layers.*.self_attn.v_proj", "LAYERS, KEY_HEADS, HEAD, HIDDEN"),
    ("w_out", "model.layers.*.self_attn.o_proj", "LAYERS, HIDDEN, HEADS, HEAD"),
    ("feed_norm", "model.layers.*.post_attention_layernorm", "LAYERS, HIDDEN"),
    ("w_gate", "model.layers.*.mlp.gate_proj", "LAYERS, INNER, HIDDEN"),
    ("w_up", "model.layers.*.mlp.up_proj", "LAYERS, INNER, HIDDEN"),
    ("w_down", "model.layers.*.mlp.down_proj", "LAYERS, HIDDEN, INNER"),
    ("final_norm", "model.norm", "HIDDEN"),
    ("unembedding", "lm_head", "VOCABULARY, HIDDEN"),
];

/// How to import.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// The most positions that the model sees. It is by default the model's own limit, or 2,048 if that is less.
    pub context: Option<u32>,
    /// Whether to decode greedily even if the folder asks for another way.
    pub greedy: bool,
}

/// The program for a model. It compiles, and the folder has each of its weights and no other.
pub fn import(folder: &Path, options: Options) -> Result<String> {
    let (config, tensors) = (Config::read(folder, options)?, Tensors::open(folder)?);
    let declarations = declare_weights(&config, &tensors)?;
    let compile = |layout| {
        let text = program(&config, layout, &declarations);
        Source::new(folder, text.as_bytes())?.compile().map(|compiled| (text, compiled.program))
    };
    let (text, program) = compile("standard").or_else(|_| compile("wide")).map_err(|error| match error {
        Error::Source { place, .. } => Error::Refused(format!(
            "these settings make no model: {}, in `{}`",
            place.message,
            place.source_line.trim()
        )),
        error => error,
    })?;

    let mut used = HashSet::new();
    weights::each_part(&program, &tensors, |tensor, _| {
        used.insert(std::ptr::from_ref(tensor));
        Ok(())
    })?;
    // Old checkpoints keep the rotation's frequencies, which follow from its base.
    let is_derived = |key: &str| key.ends_with("rotary_emb.inv_freq") || config.is_tied && key == "lm_head.weight";
    match tensors.by_key.iter().find(|&(key, tensor)| !used.contains(&std::ptr::from_ref(tensor)) && !is_derived(key)) {
        Some((key, _)) => Err(Error::Refused(format!("the model has a tensor `{key}`, which llic does not implement"))),
        None => Ok(text),
    }
}

fn declare_weights(config: &Config, tensors: &Tensors) -> Result<String> {
    let mut lines = String::new();
    for (name, key, dims) in &WEIGHTS[..WEIGHTS.len() - usize::from(config.is_tied)] {
        let (key, first) = (format!("{key}.weight"), format!("{}.weight", key.replace('*', "0")));
        let tensor =
            tensors.by_key.get(&first).ok_or_else(|| Error::Refused(format!("the weight `{first}` is missing")))?;
        let unknown = || Error::Refused(format!("the weight `{first}` is {tensor}; llic reads f32, f16 and bf16"));
        lines += &format!("weight {name} : {}[{dims}] = \"{key}\"\n", tensor.element().ok_or_else(unknown)?);
    }
    let tokenizer = tensors.beside(&text::TOKENIZER[weights::FILE.len()..])?;
    if tokenizer.exists() {
        lines += &format!("weight tokenizer : {} = \"{}\"\n", Tensor::of_file(tokenizer)?, text::TOKENIZER);
    }
    Ok(lines)
}

fn program(config: &Config, layout: &str, weights: &str) -> String {
    let Config { vocabulary, hidden, inner, layers, heads, key_heads, head, context, epsilon, rope_base, .. } = config;
    let stops: String = config.stops.iter().map(|token| format!("  jeq token, {token}, done\n")).collect();
    let decoder = DECODER.replace("  ; stop tokens\n", &stops);
    let decoder = if config.is_tied { decoder.replace("unembedding", "embedding") } else { decoder };
    format!(
        "; A Llama decoder. It reads a prompt, and appends the likeliest tokens that follow to the log.

layout {layout}

dim VOCABULARY = {vocabulary}
dim HIDDEN = {hidden}
dim INNER = {inner}
dim LAYERS = {layers}
dim HEADS = {heads}
dim KEY_HEADS = {key_heads}
dim HEAD = {head}
dim CONTEXT = {context}
const EPSILON = {epsilon:e}
const ROPE_BASE = {rope_base:e}

{weights}
{decoder}"
    )
}
