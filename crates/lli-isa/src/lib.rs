//! LLI's instruction format and its table of shape rules: all that the compiler and the verifier share.
//!
//! This crate holds data, and no logic that a proof rests on. `docs/lli/instructions.md` is its manual.

mod instruction;
mod op;
pub mod rules;
mod shape;

pub use instruction::{Atom, Instruction, Part, REGISTERS, Source};
pub use op::{Flow, Op};
pub use shape::{Element, LINE_BYTES, MOST_RANK, Shape};

/// Declares an enum whose members have a number, which is stored, and a word, which is shown.
#[macro_export]
macro_rules! numbered {
    ($(#[$doc:meta])* $name:ident { $($(#[$member_doc:meta])* $member:ident = $number:literal $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum $name {
            $(#[doc = concat!("`", $word, "`.")] $(#[$member_doc])* $member = $number,)*
        }

        impl $name {
            /// Every member, by number.
            pub const ALL: &[$name] = &[$($name::$member),*];

            /// The member with a number.
            pub fn from_number(number: u32) -> Option<$name> {
                match number {
                    $($number => Some($name::$member),)*
                    _ => None,
                }
            }

            /// The member with a word.
            pub fn from_word(word: &str) -> Option<$name> {
                match word {
                    $($word => Some($name::$member),)*
                    _ => None,
                }
            }

            /// Its word.
            pub const fn word(self) -> &'static str {
                match self {
                    $($name::$member => $word,)*
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.word())
            }
        }
    };
}
