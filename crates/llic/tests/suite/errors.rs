//! What both compilers refuse, where, and with what words.

use lli_compiler::Fault::{self, *};

use crate::support::{compile_twice, program, source};

/// The line at fault is marked with `;!`.
#[track_caller]
fn refuses(text: &str, fault: Fault, message: &str) {
    let text = text.replace('|', "\n");
    let line = text.lines().position(|line| line.ends_with(";!")).unwrap() as u32 + 1;
    let error = compile_twice(&text).err().unwrap_or_else(|| panic!("accepted:\n{text}"));
    assert!((error.0, error.1) == (fault, line) && error.2.contains(message), "{error:?}\n{text}");
}

#[test]
fn syntax() {
    for (text, message) in [
        ("dim N 4 ;!", "expected `=`, but found `4`"),
        ("dim N = -4 ;!", "only a float may be negative"),
        ("dim N = 4x ;!", "not a number"),
        ("dim N = 4294967296 ;!", "too large"),
        ("const E = 1e38 ;!", "too large"),
        ("const E = 0.1e1000 ;!", "too large"),
        ("dim café = 1 ;!", "'é' has no meaning"),
        ("weight w : f32 = \"w ;!", "no closing quote"),
        ("scratch s : f32 = \"s\" ;!", "but found `=`"),
        ("dim N = 1|layout wide ;!", "the keyword `layout`"),
        ("routine main()|x = 5 ;!", "as in `x = load 5`"),
        ("x = load 1 ;!", "but found `x`"),
        ("routine main()|  input = load 1 ;!|end", "the keyword `input`"),
        ("routine main()|  halt ;!|", "the end of the file"),
    ] {
        refuses(text, Syntax, message);
    }
}

#[test]
fn names() {
    for (declarations, main, message) in [
        ("", "x = add y, 1 ;!", "no line above declares or assigns `y`"),
        ("", "jmp nowhere ;!", "no label `nowhere`"),
        ("routine f()|there:|end", "jmp there ;!", "no label `there`"),
        ("routine f()|x = load 1|end", "append x ;!", "assigns `x`"),
        ("", "here:|here: ;!", "already declared"),
        ("dim N = 1|dim N = 2 ;!", "", "already declared"),
        ("dim f32 = 1 ;!", "", "already declared"),
        ("layout narrow ;!", "", "`standard` or `wide`"),
        ("scratch s : u32", "s = load 1 ;!", "only `store` writes"),
        ("", "x = frobnicate 1 ;!", "neither an op"),
        ("", "x = load 1|y = x ;!", "a value is copied with `load`"),
        ("input x : i32 ;!", "", "elements are u8, u32"),
        ("", "call ;!", "neither an op"),
        ("", "main ;!", "ends above this line"),
        ("routine add() ;!|end", "", "name of an op"),
        ("routine f(x: u32, x: u32) ;!|end", "", "assigned twice"),
    ] {
        refuses(&program(declarations, main), Name, message);
    }
    refuses("routine f()|end ;!", Name, "no `routine main()`");
}

#[test]
fn shapes() {
    let memory = "input x : f32[4]|weight w : bf16[3, 5]|cache c : f16[8, 2, 4]|input q : f32[3, 4]|output o : f32[3]";
    for (main, message) in [
        ("y = linear x, w", "`linear` needs float[n, 4] here, but found bf16[3, 5]"),
        ("y = add x, o", "`add` needs float[4] here, but found f32[3]"),
        ("y = add x, 1", "needs float[4] here, but found u32; a float has a point"),
        ("y = mul w, x", "`mul` needs f32[..] here, but found bf16[3, 5]"),
        ("y = silu w", "needs f32[..] here, but found bf16[3, 5]"),
        ("y = attn q, c, c, 0", "cannot share 2 key heads among 3 heads"),
        ("y = rope o, 0, 1.0", "even last dimension"),
        ("y = reshape q, f32[5, 2]", "cannot make f32[5, 2] of f32[3, 4]"),
        ("store w[0, 0], 1.0", "writes only to an output, a cache or scratch"),
        ("store x, x", "writes only to"),
        ("store o, x", "needs f32[3] here, but found f32[4]"),
        ("y = load x[4]", "index 4 is outside `x`"),
        ("y = load x[0, 0]", "no dimension left"),
        ("y = load x[1.0]", "an index must be an integer"),
        ("y = silu", "`silu` is written `f32[..] = silu f32[..]`"),
        ("silu x", "is written"),
        ("ret 1", "needs nothing, but found 1 operand"),
        ("jz 1, 2", "needs label here"),
    ] {
        refuses(&program(memory, &format!("{main} ;!")), Shape, message);
    }
    let callee = "routine f(x: f32[2]) -> u32|ret 1|end|input v : f32[3]";
    for (declarations, main, message) in [
        (callee, "y = f v ;!", "`f` needs f32[2] here, but found f32[3]"),
        (callee, "y = f ;!", "needs (f32[2]), but found 0 operands"),
        ("routine f() -> u32|ret 1|end", "f ;!", "gives (u32), but the line has 0 names"),
        ("routine f(x: u8) ;!|end", "", "a value is a u32"),
        ("dim N = 0 ;!", "", "above 0"),
        ("scratch s : u8[1, 1, 1, 1, 1] ;!", "", "at most 4 dimensions"),
        ("scratch s : u8[65536, 65536] ;!", "", "4294967295 elements"),
        ("shape Row = f32[2]|scratch s : Row[2] ;!", "", "not an element type"),
    ] {
        refuses(&program(declarations, main), Shape, message);
    }
}

#[test]
fn paths() {
    let memory = "input n : u32|input x : f32[4]";
    for (main, message) in [
        ("jz n, skip|y = load 1|skip:|append y ;!", "`y` is not assigned on every path"),
        ("y = load x|again:|y = reshape y, f32[2, 2] ;!|jnz n, again", "to be f32[4], but on one path it is f32[2, 2]"),
        ("y = load x|jz n, on|y = load 1|on:|append y ;!", "to be u32, but on one path it is f32[4]"),
    ] {
        refuses(&program(memory, main), Flow, message);
    }
    refuses(&program("routine f(n: u32) -> u32|jz n, out|ret 1|out:|end ;!", ""), Flow, "without a `ret`");
    compile_twice(&program("", "spin:|jmp spin|y = load 1|never:|append y")).unwrap();
}

#[test]
fn a_sixteenth_live_value() {
    let lines = |count: usize| {
        let loads = (0..count).map(|n| format!("v{n} = load {n} {}|", if n == 15 { ";!" } else { "" }));
        loads.chain((0..count).map(|n| format!("append v{n}|"))).collect::<String>()
    };
    // A name that is assigned anew holds no register in between.
    compile_twice(&program("", &(lines(15) + &lines(15).replace('v', "w") + &lines(15)))).unwrap();
    refuses(&program("", &lines(16)), Registers, "`v15` would be a sixteenth live value, beside v0, v1, v2,");
}

#[test]
fn full_regions() {
    for (declarations, main, message) in [
        ("weight a : u8[983040]|weight b : u8 ;!", "", "the weight region is full"),
        ("cache c : f32[3670017] ;!", "", "the KV cache region is full: by here it needs 14680128 bytes"),
        ("scratch s : u8[16777217] ;!", "", "layout wide"),
        ("cache c : f16[5000000]", "x = load c ;!", "the activation region is full"),
    ] {
        refuses(&program(declarations, main), Region, message);
        compile_twice(&program(&format!("layout wide|{declarations}"), main)).unwrap();
    }
    refuses("scratch s : f32[3000000]|routine main() ;!|x = load s|end", Region, "activation region");

    let calls = (1..64).map(|level| format!("routine g{level}()|g{}|end|", level - 1)).collect::<String>();
    refuses(&format!("routine g0()|end|{calls}routine main() ;!|g63|end"), Region, "more than 64 deep");

    let filled = |words: usize| source(&program("", &"halt|".repeat(words - 2))).compile();
    assert_eq!(filled(1 << 18).unwrap().program.code.len(), 1 << 18);
    assert!(filled((1 << 18) + 1).unwrap_err().to_string().contains("the code region is full"));
}

#[test]
fn contracts() {
    let compiler = llic::self_hosted::COMPILER;
    let sentence = &compiler[compiler.find('∀').unwrap()..compiler.find('⊤').unwrap() + '⊤'.len_utf8()];
    compile_twice(sentence).unwrap();
    compile_twice(&sentence.replace('\n', "").replace('∀', "forall").replace('⇒', "=>")).unwrap();
    for removed in sentence.lines().skip(1) {
        let error = compile_twice(&sentence.replace(removed, "")).unwrap_err();
        assert_eq!(error.0, Contract, "{removed}");
    }
    refuses("∀ S . shape(f(S)) = A|⇒ shape(f(A)) = B ;!|⇒ verify(B) = ⊤", Contract, "two stages");
    refuses("∀ S . shape(f(A)) = A ;!|⇒ verify(A) = ⊤", Contract, "binds or produces `A`");

    let head = "∀ S . shape(f(S)) = (A, S) ;!|⇒ verify(f(·)) = ⊤|shape S = u32|shape A = f32";
    compile_twice(&program(&format!("{head}|routine f(s: S) -> (A, S)|ret 1.0, s|end"), "")).unwrap();
    for (routine, message) in [
        ("", "needs a routine `f` of the shape (S) -> (A, S)"),
        ("routine f(s: u32) -> (A, S)|halt|end", "but the routine is (u32) -> (A, S)"),
        ("routine f(s: S) -> (A[2], S)|halt|end", "(A[…], S)"),
        ("routine f(s: S) -> A|halt|end", "but the routine is (S) -> (A)"),
    ] {
        refuses(&program(&format!("{head}|{routine}"), ""), Contract, message);
    }
}
