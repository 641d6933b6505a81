//! The weights of `compiler.lli`: the Rust compiler's own grammar, opcodes and rules, as tables.

use std::fmt::Debug;

use bytemuck::cast_slice;
use lli_compiler::Fault;
use lli_image::{Class, DescriptorKind, LEVELS, Layout, Region};
use lli_isa::rules::{self, Condition, Leading, PATTERN_WORDS, RULE_ROWS, Sort};
use lli_isa::{Element, Flow, Op, Part, Shape};
use lli_syntax::automaton::AUTOMATON;
use lli_syntax::lexicon::{Action, keywords};
use lli_syntax::{Kind, Role, Token};

use crate::Tensors;

/// The tables, under the names that `compiler.lli` declares them by.
pub fn tables() -> Tensors {
    let mut tables = Tables(Tensors::default());
    tables.automaton();
    tables.reserved_words();
    tables.rules();
    tables.memory();

    macro_rules! members {
        ($($prefix:literal $enum:ident,)*) => {
            $($enum::ALL.iter().for_each(|&member| tables.member($prefix, member, member as u32));)*
        };
    }
    members! {
        "ACTION" Action, "TOKEN" Token, "ROLE" Role, "KIND" Kind, "ELEMENT" Element, "IS" DescriptorKind,
        "SORT" Sort, "LEADING" Leading, "CONDITION" Condition, "OP" Op, "FLOW" Flow, "PART" Part,
        "REGION" Region, "FAULT" Fault,
    }
    tables.0
}

struct Tables(Tensors);

impl Tables {
    fn automaton(&mut self) {
        let jumps: Vec<u32> = (0..256).map(|state| state * 256).collect();
        self.words("jumps", &[256], &jumps);
        self.bytes("transitions", &[256 * 256, 4], AUTOMATON.states.as_flattened().as_flattened());
        self.number("FIRST_BYTE", AUTOMATON.first_byte.into());
        self.number("FIRST_TOKEN", AUTOMATON.first_token.into());
    }

    /// The words are symbols 1, 2, and so on, with `main` first.
    fn reserved_words(&mut self) {
        let ops = Op::ALL.iter().filter_map(|op| Op::in_source(op.word()));
        let words: Vec<_> = ([("main", [0; 4])].into_iter())
            .chain(keywords().map(|(word, token)| (word, [token as u8, 0, 0, 0])))
            .chain(ops.map(|op| (op.word(), [0, op as u8, 0, 0])))
            .chain(Element::ALL.iter().map(|&element| (element.word(), [0, 0, element as u8 + 1, 0])))
            .chain(Layout::ALL.iter().map(|&layout| (layout.word(), [0, 0, 0, layout as u8 + 1])))
            .collect();
        let spellings: Vec<u8> = words.iter().flat_map(|(word, _)| word.bytes().chain([0])).collect();
        let meanings: Vec<u8> = [0; 4].into_iter().chain(words.iter().flat_map(|&(_, meaning)| meaning)).collect();
        self.bytes("reserved_words", &[1024], &spellings);
        self.bytes("reserved", &[128, 4], &meanings);
        self.number("SYMBOL_MAIN", 1);
    }

    fn rules(&mut self) {
        let dims = [128, RULE_ROWS as u32, PATTERN_WORDS as u32];
        self.words("rules", &dims, rules::table().as_flattened().as_flattened());
        self.by_number("flows", 64, |number| Some(Op::from_number(number)?.flow() as u8));
        for letter in b'a'..=b'z' {
            self.number(&format!("LETTER_{}", char::from(letter.to_ascii_uppercase())), (letter - b'a').into());
        }
    }

    fn memory(&mut self) {
        let sort = |class: Class| if class.is_writable() { Sort::Place } else { Sort::Data };
        self.by_number("element_bytes", 5, |number| Some(Element::from_number(number)?.bytes() as u8));
        self.by_number("kind_classes", 32, |number| Some(Class::from_word(Kind::from_number(number)?.word())? as u8));
        self.by_number("class_regions", 5, |number| Some(Class::from_number(number)?.region() as u8));
        self.by_number("class_sorts", 5, |number| Some(sort(Class::from_number(number)?) as u8));
        let limits = Layout::ALL.iter().flat_map(|&layout| Region::ALL.iter().map(move |it| it.most_lines(layout)));
        self.words("most_lines", &[Layout::ALL.len() as u32, Region::ALL.len() as u32], &limits.collect::<Vec<_>>());
        self.number("LEVELS", LEVELS);
    }

    fn member(&mut self, prefix: &str, member: impl Debug, number: u32) {
        self.number(&format!("{prefix}_{member:?}").to_uppercase(), number);
    }

    fn by_number(&mut self, name: &str, count: u32, entry: impl Fn(u32) -> Option<u8>) {
        self.bytes(name, &[count], &(0..count).map(|number| entry(number).unwrap_or(0)).collect::<Vec<_>>());
    }

    fn number(&mut self, name: &str, number: u32) {
        self.words(name, &[], &[number]);
    }

    fn words(&mut self, name: &str, dims: &[u32], words: &[u32]) {
        self.0.insert(name, Shape::new(Element::U32, dims).expect("a table has a shape"), cast_slice(words));
    }

    fn bytes(&mut self, name: &str, dims: &[u32], bytes: &[u8]) {
        self.0.insert(name, Shape::new(Element::U8, dims).expect("a table has a shape"), bytes);
    }
}
