//! What a comparison finds, and how it is put into words.

use std::rc::Rc;

use canontra_lang_javascript::kinds::{UNKNOWN_TYPE, VOID_TYPE};

use super::relate::Comparer;
use super::shapes::Slot;
use super::types::Type;
use crate::Level;
use crate::compat::side::Definition;
use crate::kinds::{self, Kind};

/// What leads from a type to a cause inside it.
const WHERE: &str = ", where ";

/// Who supplies a value. The library's are of the new type, and clients' are of the old.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Supplier {
    Library,
    Client,
}

impl Supplier {
    /// Who supplies the arguments of a function that this one supplies.
    pub fn other(self) -> Supplier {
        if self == Supplier::Library { Supplier::Client } else { Supplier::Library }
    }

    /// Turns old and new into source and target, or back.
    pub fn orient<T>(self, a: T, b: T) -> (T, T) {
        if self == Supplier::Client { (a, b) } else { (b, a) }
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    Same,
    /// It fits, and is another type.
    Loose,
    /// It cannot be shown to fit, perhaps because of something inside it.
    Broken(Option<Rc<str>>),
}

pub(super) const BROKEN: Fit = Fit::Broken(None);

impl Fit {
    pub fn holds(&self) -> bool {
        !matches!(self, Fit::Broken(_))
    }

    pub fn of(differences: &[Difference]) -> Fit {
        match differences.iter().find(|difference| difference.breaks()) {
            Some(Difference { member: Some(name), message, .. }) => {
                Fit::Broken(Some(format!("`{name}` {message}").into()))
            }
            Some(Difference { message, .. }) => Fit::Broken(Some(format!("it {message}").into())),
            None if differences.is_empty() => Fit::Same,
            None => Fit::Loose,
        }
    }

    pub fn loose_if(fits: bool) -> Fit {
        if fits { Fit::Loose } else { BROKEN }
    }
}

pub(super) struct Difference<'s> {
    pub kind: &'static Kind,
    pub at: Definition<'s>,
    pub member: Option<String>,
    pub message: String,
}

impl<'s> Difference<'s> {
    pub fn new(kind: &'static Kind, at: Definition<'s>, message: impl Into<String>) -> Difference<'s> {
        Difference { kind, at, member: None, message: message.into() }
    }

    pub fn of_member(self, name: &str) -> Difference<'s> {
        let member = self.member.map_or_else(|| name.to_owned(), |inner| format!("{name}.{inner}"));
        Difference { member: Some(member), ..self }
    }

    pub fn breaks(&self) -> bool {
        self.kind.level == Level::Breaking
    }
}

impl<'s> Comparer<'s> {
    /// Compares the types in one place. The message goes on from `subject`, as in "returns" or "is".
    pub fn slots(
        &mut self,
        [was, is]: [&Slot<'s>; 2],
        at: Definition<'s>,
        by: Supplier,
        (kind, subject): (&'static Kind, &str),
    ) -> Option<Difference<'s>> {
        let [before, after] = [was, is].map(describe);
        let (kind, message) = match (self.compare(&was.ty, &is.ty, by), &was.ty, &is.ty) {
            (_, _, Type::Inferred) if was.is_written && !matches!(was.ty, Type::Inferred) => {
                (kind, format!("{subject} {after}, which cannot be shown compatible with {before}"))
            }
            (_, Type::Inferred, _) if is.is_written && !matches!(is.ty, Type::Inferred) => {
                (&kinds::WIDENED, format!("{subject} {after}, where no type was written"))
            }
            (Fit::Same, ..) => return None,
            (Fit::Loose, ..) if before == after => {
                (&kinds::WIDENED, format!("{subject} {after}, which has changed and still fits"))
            }
            (Fit::Loose, ..) => (&kinds::WIDENED, format!("{subject} {after}, which was {before}")),
            (Fit::Broken(Some(cause)), ..) if before == after => {
                (kind, format!("{subject} {after}{WHERE}{}", shortened(&cause)))
            }
            (Fit::Broken(_), ..) if before == after => {
                (kind, format!("{subject} {after}, which has changed and cannot be shown compatible"))
            }
            (Fit::Broken(_), ..) => {
                (kind, format!("{subject} {after}, which cannot be shown compatible with {before}"))
            }
        };
        Some(Difference::new(kind, at, message))
    }
}

/// A cause less the middle of a long way to it.
fn shortened(cause: &str) -> String {
    match cause.split(WHERE).collect::<Vec<_>>()[..] {
        [first, _, .., holder, last] => format!("{first}, …{WHERE}{holder}{WHERE}{last}"),
        _ => cause.to_owned(),
    }
}

fn describe(slot: &Slot) -> String {
    match (slot.at, &slot.ty) {
        (Some(at), _) if slot.is_written => at.quote(),
        (_, Type::Inferred) => "an inferred type".to_owned(),
        (Some(at), _) => format!("the type of {}", at.quote()),
        (None, ty) if ty.is_promise() => "a promise".to_owned(),
        (None, Type::Keyword(VOID_TYPE)) => "nothing".to_owned(),
        (None, Type::Keyword(UNKNOWN_TYPE)) => "anything".to_owned(),
        (None, Type::Declared(declared)) => format!("`{}`", declared.name()),
        (None, _) => "an inferred type".to_owned(),
    }
}
