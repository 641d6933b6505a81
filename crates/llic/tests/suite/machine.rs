//! What the machine checks while it runs.

use bytemuck::cast_slice;
use lli_isa::{Element, Shape};
use lli_machine::Machine;
use llic::Tensors;

use crate::support::{KEY, image, program, run, verify};

/// The log, or the trap.
fn outcome(declarations: &str, main: &str) -> Result<Vec<u32>, String> {
    let mut weights = Tensors::default();
    weights.insert("w", Shape::new(Element::U8, &[2]).unwrap(), &[41, 42]);
    let verified = verify(image(&program(declarations, main), &weights)).unwrap();
    let mut machine = Machine::load(&verified).unwrap();
    run(&mut machine, 10_000_000).map(|_| machine.log().to_vec()).map_err(|trap| trap.to_string())
}

#[test]
fn a_miss_is_a_clean_trap() {
    let memory = "scratch s : f32[3, 2]|cache c : f32[4, 1, 2]|scratch bytes : u8[32]";
    for (main, message) in [
        ("i = load 3|x = load s[i]", "index 3 is outside `s`, which has 3 there, at word 2 in routine `main`"),
        ("i = load 2|store s[0, i], 1.0", "index 2 is outside `s`"),
        ("x = load s|i = sub 0, 1|y = load x[i]", "index 4294967295 is outside a value"),
        ("x = embed s, 3", "index 3 is outside `s`"),
        ("x = attn s, c, c, 4", "index 4 is outside `c`"),
        ("sha256 bytes, bytes, 33", "index 32 is outside `bytes`"),
        ("x = rem 1, 0", "division by zero"),
        ("x = peek 0x0010_0000", "the code region may not be read"),
        ("x = peek 0x0300_1100", "no region has the address 0x03001100"),
        ("spin:|jmp spin", "did not halt within 10000000 steps"),
        ("again:|append 1|jmp again", "the log is full"),
    ] {
        let trap = outcome(memory, main).unwrap_err();
        assert!(trap.contains(message), "{main}: {trap}");
    }
}

#[test]
fn each_region_can_be_read_where_the_map_says() {
    let rules = lli_isa::rules::table();
    let key = 8 + size_of_val(&*rules) as u32;
    for (address, byte) in [
        (0, rules.len() as u32),
        (key, KEY.public().to_bytes()[0].into()),
        (0x0001_0001, 42),
        (0x000F_FFFF, 0),
        (0x0020_0000, 7),
        (0x0100_0000, 8),
        (0x0200_0000, 9),
        (0x0300_0000, 10),
        (0x0300_003C, 11),
        (0x0300_1000, 0xFF),
        (0x0300_2001, b'L'.into()),
    ] {
        let main = format!("store c, 7|store s, 8|append 9|x = load 10|pool 11|x = peek {address}|append x");
        assert_eq!(outcome("weight w : u8[2]|cache c : u8|scratch s : u8", &main).unwrap(), [9, byte], "{address:#x}");
    }
}

#[test]
fn r15_hands_out_its_lowest_bit() {
    let claim = "x = claim|append x|";
    let main = format!("pool 0x18004|{claim}{claim}{claim}release 9|release 40|{claim}{claim}");
    assert_eq!(outcome("", &main).unwrap(), [2, 15, 16, 9, 16]);
}

#[test]
fn a_cache_keeps_its_own_type() {
    let text = program(
        "cache c : bf16[1]|cache h : f16|output y : f32[1]",
        "store c[0], 1.001|store h, 1.001|x = load c|x = div x, h|store y, x",
    );
    let verified = verify(image(&text, &Tensors::default())).unwrap();
    let mut machine = Machine::load(&verified).unwrap();
    run(&mut machine, 10).unwrap();
    assert_eq!(cast_slice::<_, f32>(machine.output("y").unwrap().1), [1.0 / (1.0 + 1.0 / 1024.0)]);
}

#[test]
fn a_float_is_made_compared_and_spread() {
    let main = "n = float 3|store s, n|x = load s|x = div 6.0, x|a = lt x[1, 2], n|b = eq x[0, 0], 2.0|c = le n, 2.5";
    let log = outcome("scratch s : f16[2, 3]", &format!("{main}|d = ne n, 3.0|append a|append b|append c|append d"));
    assert_eq!(log.unwrap(), [1, 1, 0, 0]);
}
