//! Images that were altered, and images that are signed but false.

use fastrand::Rng;
use lli_compiler::certify;
use lli_image::{Class, Descriptor, Held, Image, Program};
use lli_isa::{Element, Instruction, Op, Shape, Source};
use lli_machine::Machine;
use lli_verifier::{Refusal, Verified};
use llic::Tensors;

use crate::random::{self, Random};
use crate::support::{KEY, bytes, image, run, source, verify};

const SMALL: &str = "
weight w : f32[4]
input n : u32
output y : f32[4]
scratch long : f32[40]
routine double(x: f32[4]) -> f32[4]
  x = add x, x
  ret x
end
routine main()
  a = load w
  b = silu w
  jz n, skip
  a = double a
skip:
  a = add a, b
  store y, a
end
";

fn small() -> Image {
    let mut weights = Tensors::default();
    weights.insert("w", Shape::new(Element::F32, &[4]).unwrap(), &[1; 16]);
    image(SMALL, &weights)
}

/// Changes a program, and then certifies and signs it as if it were sound.
fn forge(image: Image, change: impl FnOnce(&mut Program)) -> Result<Verified, Refusal> {
    let Image { mut program, certificate, manifest, weights, .. } = image;
    change(&mut program);
    let certificate = lli_image::Certificate::new(
        (1, certificate.source),
        program.plan,
        certify::seals(&program),
        certificate.manifest,
    );
    let mut image = Image { certificate, signer: [0; 32], signature: [0; 64], program, manifest, weights };
    certify::sign(&mut image, &KEY);
    verify(image)
}

#[track_caller]
fn refused(message: &str, change: impl FnOnce(&mut Program)) {
    let refusal = forge(small(), change).unwrap_err().to_string();
    assert!(refusal.starts_with("the proof is false") && refusal.contains(message), "{refusal}");
}

fn edit_descriptors(program: &mut Program, mut edit: impl FnMut(&mut Descriptor)) {
    for words in &mut program.descriptors {
        let mut descriptor = Descriptor::read(words).unwrap();
        edit(&mut descriptor);
        *words = descriptor.words();
    }
}

/// The edit must keep each instruction's length.
fn edit_code(program: &mut Program, op: Op, mut edit: impl FnMut(&mut Instruction)) {
    let old = std::mem::take(&mut program.code);
    let mut rest = old.as_slice();
    while let Some(mut instruction) = Instruction::decode(&mut rest) {
        if instruction.op == op {
            edit(&mut instruction);
        }
        instruction.encode(&mut program.code);
    }
}

fn number_of(program: &Program, is_it: impl Fn(Descriptor) -> bool) -> u32 {
    (0..).find(|&number| is_it(program.descriptor(number).unwrap())).unwrap()
}

#[test]
fn a_flip_of_any_bit_is_refused() {
    let sound = bytes(&small());
    let opens = |bytes: &[u8]| Image::read(bytes, bytes.len() as u64).is_ok_and(|image| verify(image).is_ok());
    assert!(opens(&sound));
    for at in 0..sound.len() {
        for mask in [1 << (at % 8), 0xFF] {
            let mut flipped = sound.clone();
            flipped[at] ^= mask;
            assert!(!opens(&flipped), "byte {at}");
        }
        assert!(!opens(&sound[..at]), "cut at {at}");
    }
    assert!(!opens(&[&sound[..], &[0]].concat()));
}

#[test]
fn a_stranger_is_refused() {
    let stranger = canontra_receipts::SecretKey::generate().unwrap().public();
    assert_eq!(lli_verifier::verify(small(), [stranger].into()).unwrap_err(), Refusal::Untrusted(KEY.public()));
    assert!(forge(small(), |_| ()).is_ok());
}

#[test]
fn a_false_shape_is_refused() {
    let long = |program: &Program| number_of(program, |it| matches!(it, Descriptor::Shape(it) if it.dims() == [40]));
    refused("no rule lets `load` take (f32[4]) and give (f32[40])", |program| program.uses[5].shape = long(program));
    refused("does not fit its buffer", |program| program.values[3].lines = 0);
    refused("is not what the routine declares", |program| {
        let long = long(program);
        edit_code(program, Op::Enter, |enter| {
            enter.atoms.iter_mut().skip(1).for_each(|it| it.source = Source::Descriptor(long))
        });
    });
    refused("no rule lets `store`", |program| {
        let long = long(program);
        edit_descriptors(program, |descriptor| match descriptor {
            Descriptor::Memory(memory) if memory.class == Class::Output => memory.shape = long,
            Descriptor::Memory(memory) if memory.class == Class::Scratch => (memory.shape, memory.line) = (1, 4),
            _ => {}
        });
    });
}

/// `b` takes the register of `a`, in the code and in every fact about it.
fn share_a_register(program: &mut Program) {
    edit_code(program, Op::Silu, |silu| silu.atoms[0].source = Source::Register(0));
    program.values[3].register = 0;
}

#[test]
fn a_clobbered_register_is_refused() {
    refused("value 3 clobbers value 2 in r0", share_a_register);
    // Live ranges that hide the overlap do not help.
    refused("r0 does not hold what the label's fact says", |program| {
        share_a_register(program);
        program.values[2].last = program.values[2].first;
    });
    refused("does not live in r5", |program| {
        edit_code(program, Op::Silu, |silu| silu.atoms[0].source = Source::Register(5))
    });
    refused("r1 does not hold value 3", |program| program.joins[0].held[1] = Held::NOTHING);
}

#[test]
fn a_clobbered_buffer_is_refused() {
    refused("value 3 clobbers value 2 in memory", |program| program.values[3].line = 0);
    refused("r0 does not hold what the label's fact says", |program| {
        program.values[3].line = 0;
        program.values[2].last = program.values[2].first;
    });
    refused("outside its frame", |program| program.values[3].line = 7);
    let routines = |program: &mut Program, edit: fn(&mut lli_image::Routine)| {
        edit_descriptors(program, |descriptor| {
            if let Descriptor::Routine(routine) = descriptor {
                edit(routine)
            }
        });
    };
    refused("may overlap the caller's", |program| routines(program, |routine| routine.level = 0));
    refused("may overlap the caller's", |program| routines(program, |routine| routine.frame = 5));
    refused("lies in named memory", |program| routines(program, |routine| routine.frame -= 1));
    refused("a frame does not fit", |program| program.plan.activations -= 1);
    refused("larger than its layout allows", |program| program.plan.cache = 1 << 20);
}

#[test]
fn a_jump_out_of_the_code_is_refused() {
    for address in [0, 1 << 20] {
        refused("which is not one of its labels", |program| {
            program.descriptors.push(Descriptor::Label { address, join: 0 }.words());
            let stray = Source::Descriptor(program.descriptors.len() as u32 - 1);
            edit_code(program, Op::Jz, |jump| jump.atoms[1].source = stray);
        });
    }
    refused("said to be unreachable", |program| program.joins[0].is_reached = 0);
    refused("has no end", |program| program.code.truncate(program.code.len() - 1));
    refused("no routine that ends before it", |program| {
        let main = Source::Descriptor(program.plan.entry);
        edit_code(program, Op::Call, |call| call.atoms[1].source = main);
    });
}

#[test]
fn a_write_to_the_weights_is_refused() {
    refused("`store` writes to what is read-only", |program| {
        let weight = number_of(program, |it| matches!(it, Descriptor::Memory(it) if it.class == Class::Weight));
        edit_code(program, Op::Store, |store| store.atoms[0].source = Source::Descriptor(weight));
    });
}

#[test]
fn no_other_opcode_gets_past_the_verifier_and_harms_the_machine() {
    refused("`end` takes nothing", |program| edit_code(program, Op::Ret, |ret| ret.op = Op::End));
    let sound = verify(small()).unwrap();
    for (address, &op) in sound.instructions().iter().flat_map(|it| Op::ALL.iter().map(|op| (it.address, op))) {
        let swap =
            |program: &mut Program| program.code[address] = program.code[address] & !(0x7F << 24) | (op as u32) << 24;
        if let Ok(verified) = forge(small(), swap) {
            let mut machine = Machine::load(&verified).unwrap();
            machine.input("n").unwrap().1[0] = 1;
            let _ = run(&mut machine, 1000);
            assert_eq!(machine.input("n").unwrap().1, [1, 0, 0, 0]);
        }
    }
}

#[test]
fn whatever_forgery_is_accepted_runs_without_a_panic() {
    let (mut rng, mut accepted) = (Rng::with_seed(2), 0);
    for seed in 0..300 {
        let Random { text, tensors, .. } = random::program(seed, false);
        let Ok(sound) = source(&text).compile().map(|_| bytes(&image(&text, &tensors))) else { continue };
        for _ in 0..10 {
            let forged = forge(Image::read(&*sound, sound.len() as u64).unwrap(), |program| {
                let words: &mut [u32] = match rng.u8(..6) {
                    0 => program.descriptors.as_flattened_mut(),
                    1 => bytemuck::cast_slice_mut(&mut program.values),
                    2 => bytemuck::cast_slice_mut(&mut program.uses),
                    3 => bytemuck::cast_slice_mut(&mut program.joins),
                    _ => &mut program.code,
                };
                if !words.is_empty() {
                    let bits = if rng.bool() { 3 } else { 32 };
                    words[rng.usize(..words.len())] ^= 1 << rng.u8(..bits);
                }
            });
            if let Ok(verified) = forged {
                accepted += 1;
                // A trap is as good as an end.
                let _ = run(&mut Machine::load(&verified).unwrap(), 20_000);
            }
        }
    }
    assert!((100..2000).contains(&accepted), "{accepted}");
}
