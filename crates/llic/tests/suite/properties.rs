//! What holds for random programs.

use std::collections::BTreeSet;

use bytemuck::cast_slice;
use fastrand::Rng;
use lli_compiler::Fault;
use lli_isa::{Atom, Instruction, Op, Part, Source};
use lli_machine::Machine;
use lli_syntax::{Kind, Role, groups};

use crate::interpreter;
use crate::random::{self, Random};
use crate::support::{KEY, bytes, compile_twice, image, run, source, verify};

/// `LLI_PROGRAMS=100000` makes a longer run.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("LLI_PROGRAMS").map_or(1000, |count| count.parse().unwrap())
}

/// Returns whether the results could be compared.
fn runs_as_its_source_says(Random { text, tensors, weights }: &Random, compiled: llic::Compiled) -> bool {
    let built = llic::build(&source(text), compiled, tensors, &KEY).unwrap_or_else(|error| panic!("{error}:\n{text}"));
    let verified = verify(built).unwrap();
    let mut machine = Machine::load(&verified).unwrap();
    run(&mut machine, 10_000_000).unwrap_or_else(|trap| panic!("{trap}:\n{text}"));

    let syntax = lli_syntax::read(text).unwrap();
    let expected = interpreter::run(&syntax, weights);
    if expected.is_fragile {
        return false;
    }
    assert_eq!(machine.log(), expected.log, "{text}");
    for (name, _, bytes) in machine.outputs() {
        let found: &[f32] = cast_slice(bytes);
        for (&found, &expected) in found.iter().zip(&expected.memory[&*name].data) {
            assert!((f64::from(found) - expected).abs() < 2e-3, "{name}: {found} for {expected}:\n{text}");
        }
    }
    true
}

#[test]
fn sound_programs_compile_alike_verify_and_run_as_their_source_says() {
    let mut compared = 0;
    for seed in seeds() {
        let random = random::program(seed, false);
        match compile_twice(&random.text) {
            Ok(compiled) => compared += u64::from(runs_as_its_source_says(&random, compiled)),
            Err((fault, line, message)) => assert_eq!(fault, Fault::Registers, "{line}: {message}\n{}", random.text),
        }
    }
    assert!(compared * 10 > seeds().end * 8, "only {compared} were compared");
}

#[test]
fn with_jumps_anywhere_what_compiles_still_runs_as_its_source_says() {
    let (mut compared, mut refused) = (0, 0);
    for seed in seeds() {
        let random = random::program(seed, true);
        match compile_twice(&random.text) {
            Ok(compiled) => compared += u64::from(runs_as_its_source_says(&random, compiled)),
            Err((fault, ..)) => refused += u64::from(fault == Fault::Flow),
        }
    }
    assert!(compared * 20 > seeds().end && refused * 20 > seeds().end, "{compared} compared, {refused} refused");
}

#[test]
fn both_compilers_refuse_a_spoiled_program_at_the_same_line() {
    let faults =
        seeds().filter_map(|seed| compile_twice(&random::spoil(&random::program(seed, false).text, seed)).err());
    let faults: BTreeSet<_> = faults.map(|(fault, ..)| fault).collect();
    assert!(faults.is_superset(&[Fault::Syntax, Fault::Name, Fault::Shape, Fault::Flow].into()), "{faults:?}");
}

#[test]
fn decoding_inverts_encoding() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..20_000 {
        let op = *rng.choice(Op::ALL).unwrap();
        let count = rng.usize(..7);
        let atom = |_| {
            let descriptor = Source::Descriptor(rng.choice([0, 4094, 4095, 4096, (1 << 28) - 1]).unwrap());
            let source = if rng.bool() { Source::Register(rng.u8(..15)) } else { descriptor };
            Atom { part: *rng.choice(Part::ALL).unwrap(), source }
        };
        let (instruction, mut code) = (Instruction { op, atoms: (0..count).map(atom).collect() }, Vec::new());
        instruction.encode(&mut code);
        code.push(7);
        let mut rest = code.as_slice();
        assert_eq!((Instruction::decode(&mut rest), rest), (Some(instruction), &[7][..]));
    }
}

/// Each line is listed with its op and as many results, operands and indexes, and names the same memory.
#[test]
fn the_listing_gives_back_the_source() {
    for seed in 0..200 {
        let Random { text, tensors, .. } = random::program(seed, false);
        if source(&text).compile().is_err() {
            continue;
        }
        let verified = verify(image(&text, &tensors)).unwrap();
        let listing = llic::disasm::listing(&verified.image().program, verified.instructions());
        let lines = listing.map(|line| line.trim_start().split_once(' ').unwrap().1.trim_start().to_owned());
        let lines = lines.map(|line| if line.starts_with("routine") { "routine r()".to_owned() } else { line });
        let lines = lines.map(|line| match line.split_once("call ") {
            Some((results, call)) => format!("{results}{}", call.replacen(',', "", 1)),
            None => line,
        });
        assert_eq!(skeleton(&lines.collect::<Vec<_>>().join("\n")), skeleton(&text));
    }
}

fn skeleton(text: &str) -> Vec<String> {
    let syntax = lli_syntax::read(text).unwrap();
    let lines = syntax.statements.iter().filter(|it| matches!(it.kind, Kind::Instruction | Kind::Label | Kind::End));
    let line = |statement| {
        let fields = syntax.fields(statement);
        let is_memory = |name: &&str| ["w", "shown", "table"].contains(&name.trim_end_matches(char::is_numeric));
        let memories: Vec<_> = groups(fields, Role::Operand).map(|group| group[0].text).filter(is_memory).collect();
        let roles: Vec<_> =
            fields.iter().map(|it| if it.role == Role::Op { it.text } else { it.role.word() }).collect();
        format!("{roles:?} {memories:?}")
    };
    lines.map(line).collect()
}

#[test]
fn comments_layout_and_the_names_of_values_change_no_byte() {
    for seed in 0..100 {
        let Random { text, tensors, .. } = random::program(seed, false);
        if source(&text).compile().is_err() {
            continue;
        }
        let syntax = lli_syntax::read(&text).unwrap();
        let mut other = text.clone();
        for statement in syntax.statements.iter().rev().filter(|statement| statement.kind >= Kind::Routine) {
            for field in syntax.fields(statement).iter().rev().filter(|field| field.role != Role::Op) {
                let stem = field.text.trim_end_matches(char::is_numeric);
                if stem.len() == 1 && stem != "w" && field.text.len() == 1 || ["add", "turn", "again"].contains(&stem) {
                    other.insert_str(field.at as usize, "my_");
                }
            }
        }
        let other =
            other.replace('\n', " ; ∀ note\r\n\r\n\t").replace(", ", " ,").replace("0x7", "7").replace("5e-1", "0.50");
        assert_eq!(bytes(&image(&format!("\u{FEFF}{other}"), &tensors)), bytes(&image(&text, &tensors)), "{other}");
    }
}
