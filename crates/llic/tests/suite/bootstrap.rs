//! The compiler that is written in LLI.

use llic::self_hosted::{self, COMPILER, Generation};

use crate::support::{GENERATION_1, KEY, bytes, compile_twice, examples, program, source, verify};

#[test]
fn three_generations_are_the_same_bytes() {
    let [first, second, third] =
        self_hosted::bootstrap(&self_hosted::source(), &KEY).unwrap().map(|it| bytes(it.image()));
    assert!(first == second && second == third);
}

#[test]
fn it_has_the_standard_layout_and_starts_its_weights_with_the_jump_table() {
    let image = GENERATION_1.image();
    let (memory, shape) = image.program.memories(lli_image::Class::Weight).next().unwrap();
    assert_eq!((&*image.program.name(memory.name), memory.bytes(shape)), ("jumps", 0..1024));
    assert_eq!(image.program.plan.layout, lli_image::Layout::Standard as u32);
}

#[test]
fn both_compilers_agree_on_every_example() {
    let paths = examples().read_dir().unwrap().map(|entry| entry.unwrap().path());
    let sources: Vec<_> = paths.filter(|path| path.extension().unwrap() == "lli").collect();
    assert!(sources.len() >= 3);
    for path in sources {
        compile_twice(&std::fs::read_to_string(path).unwrap()).unwrap();
    }
}

#[test]
fn both_compilers_agree_past_the_immediate_s_range() {
    let lines: String = (0..5000).map(|number| format!("jz {number}, at{number}|at{number}:|")).collect();
    compile_twice(&program("", &lines)).unwrap();
}

#[test]
fn a_program_that_outgrows_a_table_is_told_so() {
    let error = GENERATION_1.compile(&source(&program("", &"halt|".repeat(40_000)))).unwrap_err().to_string();
    assert!(error.contains("outgrows the self-hosted compiler's table `statement_"), "{error}");
}

#[test]
fn an_edit_to_its_encoder_changes_what_it_emits() {
    // This encoder leaves the immediate empty, so each descriptor takes an extension word.
    let edited = COMPILER.replace("jge need_target[need], NO_IMMEDIATE, pack", "jmp pack");
    assert_ne!(edited, COMPILER);
    let compiler = source(&edited);
    let generation = Generation::new(&compiler, compiler.compile().unwrap(), &KEY).unwrap();

    let small = source(&program("", "x = load 1|append x"));
    let (usual, longer) = (GENERATION_1.compile(&small).unwrap(), generation.compile(&small).unwrap());
    assert_eq!((usual.program.code.len(), longer.program.code.len()), (4, 5));
    verify(llic::build(&small, longer, &Default::default(), &KEY).unwrap()).unwrap();
}

#[test]
fn the_host_signs_nothing_that_a_broken_compiler_makes() {
    let compiler = source(&COMPILER.replace("store values[value, BUFFER], buffer", "store values[value, BUFFER], 0"));
    let generation = Generation::new(&compiler, compiler.compile().unwrap(), &KEY).unwrap();
    let small = source(&program("output y : f32", "a = load 1.0|b = load 2.0|c = add a, b|store y, c"));
    let error = llic::build(&small, generation.compile(&small).unwrap(), &Default::default(), &KEY).unwrap_err();
    assert!(error.to_string().contains("clobbers"), "{error}");
}
