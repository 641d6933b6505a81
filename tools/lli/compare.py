"""Compares llic with transformers, for its answers, and with llama.cpp, for its speed.

    compare.py agree LLIC MODEL_DIR
    compare.py race LLIC MODEL_DIR LLAMA_BENCH [THREADS]
    compare.py tiny MODEL_DIR

`tiny` writes a random model that fits the standard layout. All need torch and transformers; `race` needs gguf too.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gguf
import numpy
import torch
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig, LlamaForCausalLM

PROMPTS = [
    "The capital of France is",
    "def fibonacci(n):\n    ",
    "<|im_start|>user\nWhy is the sky blue?<|im_end|>\n<|im_start|>assistant\n",
    "Es war einmal ein König, der hatte 3 Töchter 👑 und",
    "In 1854, a doctor in London marked each death from cholera on a map of the streets round a pump. " * 6,
]
TOLERANCE = 1e-3
TOKENS = 32
RACE_TOKENS = 128
ROUNDS = 7


def call(*arguments: str | Path | int) -> subprocess.CompletedProcess[str]:
    return subprocess.run([str(word) for word in arguments], check=True, capture_output=True, text=True)


def build(llic: str, folder: Path, work: Path, *, stops: bool) -> Path:
    source, image = work / "model.lli", work / "model.image"
    call(llic, "import", folder, "-o", source)
    if not stops:
        source.write_text(re.sub(r"  jeq token, \d+, done\n", "", source.read_text()))
    call(llic, "build", source, "--weights", folder, "-o", image)
    print(call(llic, "verify", image).stdout.splitlines()[0].removeprefix(f"{image}: "))
    return image


def agree(llic: str, folder: Path, work: Path) -> bool:
    image, output = build(llic, folder, work, stops=True), work / "output.json"
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    holds = True
    for prompt in PROMPTS:
        inputs = tokenizer(prompt, return_tensors="pt")
        length = inputs["input_ids"].shape[1]
        theirs = model.generate(
            **inputs, max_new_tokens=TOKENS, do_sample=False, output_logits=True, return_dict_in_generate=True
        )
        tokens, error = theirs.sequences[0, length:].tolist(), 0.0
        for count in (1, len(tokens)):
            text = call(llic, "run", image, "--prompt", prompt, "--tokens", count, "-o", output).stdout
            ours = json.loads(output.read_text())
            error = max(
                error, (torch.tensor(ours["outputs"]["logits"]) - theirs.logits[count - 1][0]).abs().max().item()
            )
        same = ours["log"] == tokens and text == tokenizer.decode(tokens, skip_special_tokens=True) + "\n"
        holds &= same and error < TOLERANCE
        print(
            f"{length:4} tokens in, {len(tokens)} out, {'the same' if same else 'DIFFERENT'}; logits within {error:.1e}"
        )
    return holds


def write_gguf(folder: Path, path: Path, kind: str) -> int:
    """Writes the weights for llama-bench, which needs no tokenizer, and returns the bytes that one token reads."""
    config = LlamaConfig.from_pretrained(folder)
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_vocab_size(config.vocab_size)
    writer.add_tokenizer_model("none")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    read = 0
    for key, tensor in load_file(folder / "model.safetensors").items():
        stored = gguf.GGMLQuantizationType[kind if tensor.dim() > 1 else "F32"]
        data = gguf.quants.quantize(tensor.float().numpy(), stored)
        writer.add_tensor(names.get_name(key, try_suffixes=[".weight"]), data, raw_dtype=stored)
        read += tensor.nbytes if config.tie_word_embeddings or "embed_tokens" not in key else 0
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return read


def bandwidth(threads: int) -> float:
    """The most bytes a second that so many threads read from memory, by NumPy's SIMD maximum."""
    parts = [numpy.ones((1 << 28) // threads, dtype=numpy.uint32) for _ in range(threads)]
    best, cores = 0.0, sorted(os.sched_getaffinity(0))
    # Left to the scheduler, such short bursts may all run on one core.
    with ThreadPoolExecutor(threads, initializer=lambda: os.sched_setaffinity(0, [cores.pop()])) as pool:
        for _ in range(20):
            start = time.perf_counter()
            list(pool.map(numpy.max, parts))
            best = max(best, sum(part.nbytes for part in parts) / (time.perf_counter() - start))
    return best


def race(llic: str, folder: Path, work: Path, bench: str, threads: int) -> bool:
    image, inputs = build(llic, folder, work, stops=False), work / "input.json"
    context = min(LlamaConfig.from_pretrained(folder).max_position_embeddings, 2048)
    inputs.write_text(json.dumps({"prompt": [1] * context, "prompt_length": 1, "limit": RACE_TOKENS + 1}))
    rates: dict[str, list[float]] = {"llic": [], "F16": [], "BF16": []}
    read = max(write_gguf(folder, work / kind, kind) for kind in ("F16", "BF16"))
    for _ in range(ROUNDS):
        said = call(llic, "run", image, "--input", inputs, "--threads", threads, "--time").stderr
        rates["llic"].append(float(re.findall(r"at ([\d.]+) a second", said)[0]))
        for kind in ("F16", "BF16"):
            said = call(
                bench, "-m", work / kind, "-t", threads, "-p", 0, "-n", RACE_TOKENS, "-r", 1, "-o", "json"
            ).stdout
            rates[kind].append(json.loads(said)[0]["avg_ts"])
    ours, half, brain = (statistics.median(each) for each in rates.values())
    most = bandwidth(threads)
    print(f"tokens a second on {threads} threads: llic {ours:.1f}, llama.cpp {half:.1f} in f16 and {brain:.1f} in bf16")
    print(
        f"{ours / max(half, brain):.2f} times the faster; weights at {ours * read / 1e9:.1f} of {most / 1e9:.1f} GB/s"
    )
    return ours >= max(half, brain)


def tiny(folder: Path) -> bool:
    torch.manual_seed(0)
    config = LlamaConfig(
        vocab_size=512,
        hidden_size=96,
        intermediate_size=256,
        num_hidden_layers=4,
        num_attention_heads=3,
        num_key_value_heads=1,
        max_position_embeddings=512,
        tie_word_embeddings=True,
    )
    LlamaForCausalLM(config).to(torch.bfloat16).save_pretrained(folder)
    return True


def main(work: Path) -> bool:
    match sys.argv[1:]:
        case ["agree", llic, folder]:
            return agree(llic, Path(folder), work)
        case ["race", llic, folder, bench, *threads]:
            return race(llic, Path(folder), work, bench, int(threads[0]) if threads else 2)
        case ["tiny", folder]:
            return tiny(Path(folder))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch)))
