//! A model's settings. Each is used, known to have no effect on decoding, or refused by name.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::Options;
use crate::tensors::read_json;
use crate::{Error, Result};

const USUAL_CONTEXT: u32 = 2048;

/// Settings for training, for other programs, or for the record.
const WITHOUT_EFFECT: &[&str] = &[
    "attention_dropout",
    "bos_token_id",
    "cache_implementation",
    "dtype",
    "initializer_range",
    "is_llama_config",
    "max_length",
    "max_new_tokens",
    "output_attentions",
    "output_hidden_states",
    "pad_token_id",
    "pretraining_tp",
    "return_dict",
    "torch_dtype",
    "transformers.js_config",
    "use_cache",
];

/// Settings that act only when `do_sample` is on.
const OF_SAMPLING: &[&str] = &["min_p", "temperature", "top_k", "top_p", "typical_p"];

pub(super) struct Config {
    pub vocabulary: u32,
    pub hidden: u32,
    pub inner: u32,
    pub layers: u32,
    pub heads: u32,
    pub key_heads: u32,
    pub head: u32,
    pub context: u32,
    pub epsilon: f32,
    pub rope_base: f32,
    pub is_tied: bool,
    /// The tokens that end a text.
    pub stops: Vec<u32>,
}

impl Config {
    /// The defaults are those of `LlamaConfig` in `transformers`.
    pub fn read(folder: &Path, options: Options) -> Result<Config> {
        let mut settings = Settings::read(folder.join("config.json"))?;
        settings.only("model_type", json!("llama"))?;
        settings.only("architectures", json!(["LlamaForCausalLM"]))?;
        settings.only("hidden_act", json!("silu"))?;
        let (hidden, heads): (u32, u32) = (settings.need("hidden_size")?, settings.need("num_attention_heads")?);
        let most = settings.take("max_position_embeddings")?.unwrap_or(USUAL_CONTEXT);
        let context = options.context.unwrap_or(most.min(USUAL_CONTEXT));
        if context > most {
            return Err(Error::Usage(format!(
                "the context may be at most {most}, the model's max_position_embeddings"
            )));
        }
        let mut config = Config {
            vocabulary: settings.need("vocab_size")?,
            hidden,
            inner: settings.need("intermediate_size")?,
            layers: settings.need("num_hidden_layers")?,
            heads,
            key_heads: settings.take("num_key_value_heads")?.unwrap_or(heads),
            head: settings.take("head_dim")?.unwrap_or(hidden / heads.max(1)),
            context,
            epsilon: settings.take("rms_norm_eps")?.unwrap_or(1e-6),
            rope_base: settings.rope_base()?,
            is_tied: settings.take("tie_word_embeddings")?.unwrap_or(false),
            stops: settings.stops()?.unwrap_or_default(),
        };
        settings.finish("")?;

        let path = folder.join("generation_config.json");
        if path.exists() {
            let mut settings = Settings::read(path)?;
            config.stops = settings.stops()?.unwrap_or(config.stops);
            let is_neutral = |name: &str, value: &Value| {
                ["num_beams", "repetition_penalty"].contains(&name) && value.as_f64() == Some(1.0)
            };
            settings
                .rest
                .retain(|name, value| !options.greedy && !OF_SAMPLING.contains(&&**name) && !is_neutral(name, value));
            settings.finish("; pass --greedy to decode greedily all the same")?;
        }
        Ok(config)
    }
}

/// The settings of a file that have not been looked at.
struct Settings {
    path: PathBuf,
    rest: Map<String, Value>,
}

impl Settings {
    fn read(path: PathBuf) -> Result<Settings> {
        Ok(Settings { rest: read_json(&path)?, path })
    }

    fn take<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>> {
        let value = self.rest.remove(name).unwrap_or_default();
        serde_json::from_value(value).map_err(|error| Error::Format(self.path.clone(), format!("`{name}`: {error}")))
    }

    fn need<T: DeserializeOwned>(&mut self, name: &str) -> Result<T> {
        self.take(name)?.ok_or_else(|| Error::Format(self.path.clone(), format!("`{name}` is missing")))
    }

    fn only(&mut self, name: &str, implemented: Value) -> Result<()> {
        match self.take(name)? {
            Some(value) if value != implemented => Err(self.refuse(name, &value, &format!(", only {implemented}"))),
            _ => Ok(()),
        }
    }

    /// Newer folders keep the base among the rotation's other settings.
    fn rope_base(&mut self) -> Result<f32> {
        let mut base = self.take("rope_theta")?;
        for name in ["rope_scaling", "rope_parameters"] {
            let Some(rest) = self.take::<Map<String, Value>>(name)? else { continue };
            let (whole, mut rope) = (Value::Object(rest.clone()), Settings { path: self.path.clone(), rest });
            base = rope.take("rope_theta")?.or(base);
            if rope.rest.iter().any(|(key, value)| !key.ends_with("type") || value != "default") {
                return Err(self.refuse(name, &whole, ""));
            }
        }
        Ok(base.unwrap_or(10_000.0))
    }

    fn stops(&mut self) -> Result<Option<Vec<u32>>> {
        const NAME: &str = "eos_token_id";
        if self.rest.get(NAME).is_some_and(Value::is_array) {
            self.take(NAME)
        } else {
            Ok(self.take(NAME)?.map(|one| vec![one]))
        }
    }

    /// Refuses what is left, unless it is switched off or has no effect.
    fn finish(&self, hint: &str) -> Result<()> {
        let is_record =
            |name: &str| name.starts_with('_') || name.ends_with("_version") || WITHOUT_EFFECT.contains(&name);
        match self
            .rest
            .iter()
            .find(|&(name, value)| !matches!(value, Value::Null | Value::Bool(false)) && !is_record(name))
        {
            Some((name, value)) => Err(self.refuse(name, value, hint)),
            None => Ok(()),
        }
    }

    fn refuse(&self, name: &str, value: &Value, hint: &str) -> Error {
        Error::Refused(format!("{}: llic does not implement `{name}` = {value}{hint}", self.path.display()))
    }
}
