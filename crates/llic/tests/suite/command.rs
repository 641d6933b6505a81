//! The command, as a user runs it.

use canontra_receipts::{Keys, Log, Standing};
use lli_isa::{Element, Shape};
use llic::Tensors;
use serde_json::{Value, json};

use crate::support::{KEY, User, examples, program};

/// Runs the commands that an example's opening comment gives, and returns what the last prints.
fn run_example(name: &str) -> Value {
    let user = User::new();
    for entry in examples().read_dir().unwrap().map(Result::unwrap) {
        std::fs::copy(entry.path(), user.path(entry.file_name().to_str().unwrap())).unwrap();
    }
    let text = String::from_utf8(user.read(&format!("{name}.lli"))).unwrap();
    let commands = text.lines().find_map(|line| line.strip_prefix(";   llic ")).unwrap();
    let (build, run) = commands.split_once(" && llic ").unwrap();
    user.succeeds(build);
    user.succeeds(&format!("build {name}.lli -o again.image --self-hosted"));
    assert_eq!(user.read("again.image"), user.read(&format!("{name}.image")));
    serde_json::from_str(&user.succeeds(run)).unwrap()
}

#[test]
fn the_examples_give_their_answers() {
    let primes = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47];
    assert_eq!(run_example("primes"), json!({ "version": 1, "outputs": { "count": 15 }, "log": primes }));

    let mixed = json!([[1.0, 2.0, 3.0, 3.0], [3.0, 0.0, 0.0, 3.0], [0.0, 3.0, 4.5, 3.0]]);
    assert_eq!(run_example("attention")["outputs"]["mixed"], mixed);

    assert_eq!(run_example("layer")["log"], json!([0, 1, 1]));

    let digest: Vec<u8> = serde_json::from_value(run_example("digest")["outputs"]["digest"].clone()).unwrap();
    assert_eq!(hex::encode(digest), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

#[test]
fn an_error_shows_its_line_and_sets_the_exit_code() {
    let user = User::new();
    user.write("a.LLI", program("input x : f32[4]|weight w : f32[3, 5]", "  y = linear x, w").replace('\n', "\r\n"));
    let expected = "error: a.LLI:4:17: `linear` needs float[n, 4] here, but found f32[3, 5]\n 4 |   y = linear x, w\n   |                 ^\n";
    user.fails("check a.LLI", 1, expected);
    user.fails("build a.LLI -o a.image --self-hosted", 1, "a.LLI:4:3: the shapes here do not fit");
    user.write("b.lli", "dim \u{1b}[31m");
    user.fails("check b.lli", 3, "1 | dim \\u{1b}[31m");
    user.write("c.lli", b"\xFF\xFEd\0");
    user.fails("check c.lli", 3, "UTF-16");
    user.fails("check missing.lli", 4, "missing.lli: ");
    user.write("empty.lli", "");
    user.fails("build empty.lli -o a.image", 1, "nothing to build");
    user.fails("build empty.lli -o ./empty.lli", 2, "would be lost");
    user.fails("verify empty.lli", 1, "not an LLI image");
    assert!(!user.path("a.image").exists());
}

#[test]
fn checking_needs_no_key_and_building_is_logged() {
    let user = User::new();
    user.write("a.lli", program("", "append 7|spin:|jmp spin"));
    user.succeeds("check a.lli");
    assert!(!user.path("home").exists());

    let report = user.succeeds("build a.lli -o a.image");
    let field = |name: &str| report.lines().find_map(|line| line.trim().strip_prefix(name)).unwrap().trim();
    let keys = Keys::in_folder(&user.path("home")).unwrap();
    let id = hex::decode(field("id")).unwrap().try_into().unwrap();
    assert_eq!(Log::of_user(&user.path("home"), &keys).verify().unwrap().standing(&id), Standing::Passed);
    let lli = canontra_engine::Dialect::named("lli").unwrap();
    let tiers = canontra_engine::fingerprint(user.read("a.lli"), lli).unwrap();
    assert_eq!(field("source F4"), tiers.get(canontra_engine::Tier::Composite).to_string());
    user.fails("run a.image --steps 1000", 4, "did not halt within 1000 steps");

    user.fails("run a.image --steps 1000", 4, "the log ended with [7]");

    let stranger = User::new();
    stranger.write("a.image", user.read("a.image"));
    stranger.fails("verify a.image", 1, &format!("pass `--trust {}`", field("signer")));
    stranger.fails("run a.image", 1, "not trusted");
    stranger.succeeds(&format!("verify a.image --trust {}", field("signer")));
    assert!(stranger.succeeds("disasm a.image").contains("jmp at_2"));
    user.fails(&format!("verify a.image --trust {}", KEY.public()), 1, "not trusted");
}

#[test]
fn weights_and_inputs_come_from_files_and_must_fit() {
    let user = User::new();
    let write = |file: &str, key: &str, dims: &[u32]| {
        let mut tensors = Tensors::default();
        tensors.insert(key, Shape::new(Element::F32, dims).unwrap(), bytemuck::cast_slice(&[1.0f32, 2.0, 3.0, 4.0]));
        user.write(file, tensors.to_safetensors());
    };
    user.write(
        "a.lli",
        program("weight w : f32[2, 2] = \"a.w\"|input x : f32[2]|output y : f32[2]", "h = linear x, w|store y, h"),
    );
    user.fails("build a.lli -o a.image", 1, "the weight `a.w`, a f32[2, 2], is missing; name a safetensors file");
    user.fails("build a.lli -o a.image --weights a.lli", 3, "not a safetensors file");
    write("w.safetensors", "a.w", &[5]);
    user.fails("build a.lli -o a.image --weights w.safetensors", 1, "must be f32[2, 2], but it is f32[5]");
    write("w.safetensors", "a.w", &[4]);
    user.succeeds("build a.lli -o a.image --weights w.safetensors");

    for (input, code, message) in [
        ("{\"x\": [1]}", 2, "`x` must be f32[2], but a list of 1"),
        ("{\"x\": [1, \"a\"]}", 2, "\"a\" is not a f32"),
        ("{\"x\": [1, 1e300]}", 2, "is not a f32"),
        ("{\"z\": 1}", 2, "no input `z`"),
        ("{}", 2, "needs `x`, a f32[2]"),
        ("{", 3, "in.JSON: "),
    ] {
        user.write("in.JSON", input);
        user.fails("run a.image --input in.JSON", code, message);
    }
    user.write("in.JSON", "\u{FEFF}{\"x\": [1, 0.1]}");
    assert!(user.succeeds("run a.image --input in.JSON").contains("\"y\":[1.2,3.4]"));
    user.fails("run a.image --prompt hello", 2, "it has no tokenizer");

    // One run's output is another's input.
    user.succeeds("run a.image --input in.JSON -o out.safetensors");
    user.write("b.lli", program("input y : f32[2]|output z : f32", "store z, y[1]"));
    user.succeeds("build b.lli -o b.image");
    assert!(user.succeeds("run b.image --input out.safetensors").contains("\"z\":3.4"));

    let mut image = user.read("a.image");
    *image.last_mut().unwrap() ^= 1;
    user.write("a.image", image);
    user.fails("run a.image --input in.JSON", 1, "the weight `a.w` was changed after the image was signed");

    user.write("c.lli", program("weight secret : u8[32] = \"file:home/signing.key\"", ""));
    user.fails("build c.lli -o c.image --weights w.safetensors", 1, "must be the plain name of a file");
}

#[test]
fn the_compiler_builds_like_any_other_program() {
    let user = User::new();
    let report = user.succeeds("bootstrap --tables tables.safetensors");
    user.write("compiler.lli", llic::self_hosted::COMPILER);
    user.succeeds("build compiler.lli --weights tables.safetensors -o compiler.image");
    let digest = hex::encode(<sha2::Sha256 as sha2::Digest>::digest(user.read("compiler.image")));
    assert_eq!(report.matches(&digest).count(), 3, "{report}");
}

#[test]
fn generations_that_differ_fail_though_nobody_reads() {
    let user = User::new();
    user.write(
        "edited.lli",
        llic::self_hosted::COMPILER.replace("jge need_target[need], NO_IMMEDIATE, pack", "jmp pack"),
    );
    user.fails("bootstrap edited.lli", 1, "the generations differ");
    assert_eq!(user.unread("bootstrap edited.lli"), 1);
}
