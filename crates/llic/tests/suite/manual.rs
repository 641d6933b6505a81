//! The manual says what the code does.

use lli_isa::{Op, rules};

use crate::support::{compile_twice, examples};

fn page(name: &str) -> String {
    std::fs::read_to_string(examples().join("../../docs/lli").join(name)).unwrap()
}

#[test]
fn each_opcode_is_listed_with_its_number_and_its_rules() {
    let page = page("instructions.md");
    for &op in Op::ALL {
        let row = page.lines().find(|line| line.starts_with(&format!("| {} | `{op}` |", op as u8)));
        let row = row.unwrap_or_else(|| panic!("{op} is not listed"));
        for form in rules::of(op).map(|rule| format!("`{rule}`")) {
            assert!(row.contains(&form), "{form} is not listed");
        }
    }
}

#[test]
fn its_programs_compile() {
    let text = page("README.md") + &page("language.md");
    let programs: Vec<_> = text.split("```lli\n").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect();
    assert!(programs.len() > 2);
    for program in programs {
        compile_twice(program).unwrap();
    }
}
