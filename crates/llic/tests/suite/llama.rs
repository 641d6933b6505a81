//! A tiny Llama model, through the command, against a plain reference.

use std::collections::HashMap;

use fastrand::Rng;
use lli_isa::{Element, Shape};
use llic::Tensors;
use serde_json::{Value, json};

use crate::interpreter::{argmax, attend, project, rms_norm, rotate, silu};
use crate::random::stored;
use crate::support::{User, compile_twice};

const VOCABULARY: u32 = 96;
const HIDDEN: u32 = 48;
const INNER: u32 = 80;
const LAYERS: usize = 2;
const HEADS: u32 = 6;
const KEY_HEADS: u32 = 2;
const HEAD: u32 = 82;
const EPSILON: f64 = 1e-5;
const ROPE_BASE: f64 = 500.0;

struct Model(HashMap<String, Vec<f64>>);

fn config(is_tied: bool) -> Value {
    json!({
        "model_type": "llama", "architectures": ["LlamaForCausalLM"], "vocab_size": VOCABULARY, "hidden_size": HIDDEN,
        "intermediate_size": INNER, "num_hidden_layers": LAYERS, "num_attention_heads": HEADS, "head_dim": HEAD,
        "num_key_value_heads": KEY_HEADS, "max_position_embeddings": 80, "rms_norm_eps": EPSILON, "mlp_bias": false,
        "rope_parameters": { "rope_type": "default", "rope_theta": ROPE_BASE }, "tie_word_embeddings": is_tied,
    })
}

impl Model {
    /// Writes its folder, with two shards. Token `n` is the word `tn`.
    fn write(user: &User, element: Element, is_tied: bool) -> Model {
        let mut dims =
            vec![("model.embed_tokens".to_owned(), vec![VOCABULARY, HIDDEN]), ("model.norm".to_owned(), vec![HIDDEN])];
        dims.extend((!is_tied).then(|| ("lm_head".to_owned(), vec![VOCABULARY, HIDDEN])));
        for layer in 0..LAYERS {
            let parts: [(&str, &[u32]); 9] = [
                ("input_layernorm", &[HIDDEN]),
                ("self_attn.q_proj", &[HEADS * HEAD, HIDDEN]),
                ("self_attn.k_proj", &[KEY_HEADS * HEAD, HIDDEN]),
                ("self_attn.v_proj", &[KEY_HEADS * HEAD, HIDDEN]),
                ("self_attn.o_proj", &[HIDDEN, HEADS * HEAD]),
                ("post_attention_layernorm", &[HIDDEN]),
                ("mlp.gate_proj", &[INNER, HIDDEN]),
                ("mlp.up_proj", &[INNER, HIDDEN]),
                ("mlp.down_proj", &[HIDDEN, INNER]),
            ];
            dims.extend(parts.map(|(part, dims)| (format!("model.layers.{layer}.{part}"), dims.to_vec())));
        }
        let (mut rng, mut model) = (Rng::with_seed(3), Model(HashMap::new()));
        let (mut shards, mut index) = ([Tensors::default(), Tensors::default()], HashMap::new());
        for (number, (name, dims)) in dims.into_iter().enumerate() {
            let (shape, scale) = (Shape::new(element, &dims).unwrap(), if dims.len() == 1 { 128.0 } else { 256.0 });
            let numbers: Vec<_> = (0..shape.count()).map(|_| f64::from(rng.i8(..)) / scale).collect();
            shards[number % 2].insert(format!("{name}.weight"), shape, &stored(element, &numbers));
            index.insert(format!("{name}.weight"), format!("{}.safetensors", number % 2));
            model.0.insert(name, numbers);
        }
        std::fs::create_dir_all(user.path("tiny")).unwrap();
        (0..2).for_each(|number| user.write(&format!("tiny/{number}.safetensors"), shards[number].to_safetensors()));
        user.write("tiny/model.safetensors.index.json", json!({ "weight_map": index }).to_string());
        user.write("tiny/config.json", config(is_tied).to_string());
        let words: HashMap<_, _> = (0..VOCABULARY).map(|token| (format!("t{token}"), token)).collect();
        let model_part = json!({ "type": "WordLevel", "vocab": words, "unk_token": "t0" });
        let tokenizer = json!({ "version": "1.0", "added_tokens": [], "pre_tokenizer": { "type": "WhitespaceSplit" }, "model": model_part });
        user.write("tiny/tokenizer.json", tokenizer.to_string());
        model
    }

    /// The tokens that greedily follow a prompt, and the logits that the last came from.
    fn generate(&self, prompt: &[usize], count: usize) -> (Vec<usize>, Vec<f64>) {
        let (mut tokens, mut logits) = (prompt.to_vec(), Vec::new());
        let mut caches = vec![(Vec::new(), Vec::new()); LAYERS];
        let (embedding, head) = (&self.0["model.embed_tokens"], HEAD as usize);
        for position in 0..prompt.len() + count - 1 {
            let mut x = embedding.chunks(HIDDEN as usize).nth(tokens[position]).unwrap().to_vec();
            for (layer, (keys, values)) in caches.iter_mut().enumerate() {
                let w = |part: &str| &self.0[&format!("model.layers.{layer}.{part}")];
                let turned = |x: Vec<f64>| {
                    x.chunks(head).flat_map(|it| rotate(it, position as f64, ROPE_BASE)).collect::<Vec<_>>()
                };
                let h = rms_norm(&x, w("input_layernorm"), EPSILON);
                keys.extend(turned(project(&h, w("self_attn.k_proj"))));
                values.extend(project(&h, w("self_attn.v_proj")));
                let heads = attend(&turned(project(&h, w("self_attn.q_proj"))), keys, values, KEY_HEADS as usize, head);
                x.iter_mut().zip(project(&heads, w("self_attn.o_proj"))).for_each(|(x, more)| *x += more);
                let h = rms_norm(&x, w("post_attention_layernorm"), EPSILON);
                let gates = silu(&project(&h, w("mlp.gate_proj")));
                let inner: Vec<_> =
                    gates.iter().zip(project(&h, w("mlp.up_proj"))).map(|(gate, up)| gate * up).collect();
                x.iter_mut().zip(project(&inner, w("mlp.down_proj"))).for_each(|(x, more)| *x += more);
            }
            logits = project(&rms_norm(&x, &self.0["model.norm"], EPSILON), self.0.get("lm_head").unwrap_or(embedding));
            if position + 1 == tokens.len() {
                tokens.push(argmax(&logits));
            }
        }
        (tokens.split_off(prompt.len()), logits)
    }
}

fn words(tokens: &[usize]) -> Vec<String> {
    tokens.iter().map(|token| format!("t{token}")).collect()
}

#[test]
fn a_tiny_model_agrees_with_the_reference() {
    for (element, is_tied) in [(Element::Bf16, true), (Element::F16, false), (Element::F32, false)] {
        let user = User::new();
        let model = Model::write(&user, element, is_tied);
        user.succeeds("import tiny -o tiny.lli");
        compile_twice(&String::from_utf8(user.read("tiny.lli")).unwrap()).unwrap();
        assert!(user.succeeds("build tiny.lli --weights tiny -o tiny.image").contains("standard layout"));
        user.succeeds("verify tiny.image");
        for prompt in [&[1][..], &[95, 2], &[7, 7, 7], &[3, 1, 4, 1, 5, 9, 2, 6], &(40..80).collect::<Vec<_>>()] {
            let (tokens, logits) = model.generate(prompt, 32);
            let text =
                user.succeeds(&format!("run tiny.image --tokens 32 -o out.json --prompt {}", words(prompt).join("~")));
            assert_eq!(text.split_whitespace().collect::<Vec<_>>(), words(&tokens));
            let found = serde_json::from_slice::<Value>(&user.read("out.json")).unwrap()["outputs"]["logits"].clone();
            let found: Vec<f64> = serde_json::from_value(found).unwrap();
            assert_eq!(found.len(), logits.len());
            assert!(found.iter().zip(logits).all(|(found, expected)| (found - expected).abs() < 1e-4));
        }
    }
}

#[test]
fn writing_ends_at_a_stop_token_or_a_full_context() {
    let user = User::new();
    let (tokens, _) = Model::write(&user, Element::Bf16, false).generate(&[5], 6);
    let written = |options: &str| {
        user.succeeds(&format!("import tiny -o tiny.lli {options}"));
        user.succeeds("build tiny.lli --weights tiny -o tiny.image");
        user.llic("run tiny.image --prompt t5")
    };
    let ran = written("--context 3");
    assert_eq!(ran.out.split_whitespace().collect::<Vec<_>>(), words(&tokens[..3]));
    assert!(ran.err.contains("context is full"));
    assert_eq!(user.unread("run tiny.image --prompt t5 -o unread.json"), 0);
    assert!(user.path("unread.json").is_file());
    user.fails("run tiny.image --prompt t1~t2~t3~t4", 2, "the prompt has 4 tokens, and this model takes from 1 to 3");
    user.fails("run tiny.image", 2, "use --input or --prompt");

    user.write("tiny/generation_config.json", json!({ "eos_token_id": [0, tokens[0]], "do_sample": true }).to_string());
    user.fails("import tiny -o tiny.lli", 1, "`do_sample` = true; pass --greedy");
    assert_eq!(written("--greedy").out.split_whitespace().collect::<Vec<_>>(), words(&tokens[..1]));
}

#[test]
fn what_is_not_implemented_is_refused_by_name() {
    let user = User::new();
    Model::write(&user, Element::Bf16, true);
    for (name, value, message) in [
        ("model_type", json!("qwen2"), "`model_type` = \"qwen2\", only \"llama\""),
        ("hidden_act", json!("gelu"), "`hidden_act`"),
        ("attention_bias", json!(true), "`attention_bias` = true"),
        ("sliding_window", json!(128), "`sliding_window` = 128"),
        ("rope_scaling", json!({ "rope_type": "llama3", "factor": 8 }), "`rope_scaling`"),
        ("quantization_config", json!({ "bits": 4 }), "`quantization_config`"),
        ("num_hidden_layers", json!(1), "a tensor `model.layers.1."),
        ("num_hidden_layers", json!(3), "`model.layers.2.input_layernorm.weight`, a bf16[48], is missing"),
        ("tie_word_embeddings", json!(false), "`lm_head.weight` is missing"),
        ("intermediate_size", json!(81), "must be bf16[81, 48], but it is bf16[80, 48]"),
        ("num_key_value_heads", json!(4), "cannot share 4 key heads among 6 heads"),
    ] {
        let mut config = config(true);
        config[name] = value;
        user.write("tiny/config.json", config.to_string());
        user.fails("import tiny -o tiny.lli", 1, message);
    }
    assert!(!user.path("tiny.lli").exists());
}

#[test]
fn no_file_of_the_model_is_written_over() {
    let user = User::new();
    Model::write(&user, Element::Bf16, true);
    user.fails("import tiny -o tiny/config.json", 2, "would be lost");
    user.succeeds("import tiny -o tiny/tiny.lli");
    user.fails("build tiny/tiny.lli --weights tiny -o tiny/1.safetensors", 2, "would be lost");
    user.fails("build tiny/tiny.lli --weights tiny/0.safetensors -o tiny/tokenizer.json", 2, "would be lost");
    user.succeeds("build tiny/tiny.lli --weights tiny -o tiny/tiny.image");
    let image = user.read("tiny/tiny.image");
    user.fails("build tiny/tiny.lli -o tiny/tiny.image", 1, "is missing");
    assert_eq!((user.read("tiny/tiny.image"), user.path("tiny").read_dir().unwrap().count()), (image, 7));
}
