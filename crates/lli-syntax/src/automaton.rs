//! The table of transitions.

use std::sync::LazyLock;

use crate::{grammar, lexicon};

/// A state. Being a byte, it limits the automaton to 256 of them.
pub type State = u8;

/// The state that no input leaves: the text is not LLI.
pub const REFUSED: State = 0;

/// What happens in a state on one byte or token: the next state, and three bytes that say what to do.
pub type Transition = [u8; 4];

/// The automaton.
#[derive(Debug)]
pub struct Automaton {
    /// For each state, its transition on each byte or token.
    pub states: Vec<[Transition; 256]>,
    /// The state between two tokens.
    pub first_byte: State,
    /// The state before the first token.
    pub first_token: State,
}

/// LLI's automaton.
pub static AUTOMATON: LazyLock<Automaton> = LazyLock::new(|| {
    let mut automaton = Automaton { states: Vec::new(), first_byte: REFUSED, first_token: REFUSED };
    assert_eq!(automaton.state(), REFUSED);
    automaton.first_byte = lexicon::add(&mut automaton);
    automaton.first_token = grammar::add(&mut automaton);
    automaton
});

impl Automaton {
    /// What happens in a state on one byte or token.
    pub fn transition(&self, state: State, input: u8) -> Transition {
        self.states[state as usize][input as usize]
    }

    /// Adds a state that refuses everything.
    pub(crate) fn state(&mut self) -> State {
        self.states.push([[REFUSED; 4]; 256]);
        State::try_from(self.states.len() - 1).expect("the grammar fits 256 states")
    }

    pub(crate) fn states<const N: usize>(&mut self) -> [State; N] {
        std::array::from_fn(|_| self.state())
    }

    pub(crate) fn set(&mut self, state: State, input: u8, transition: Transition) {
        self.states[state as usize][input as usize] = transition;
    }

    /// Lets a state do as another does, wherever it would refuse.
    pub(crate) fn inherit(&mut self, state: State, other: State) {
        let other = self.states[other as usize];
        for (own, other) in self.states[state as usize].iter_mut().zip(other) {
            if own[0] == REFUSED {
                *own = other;
            }
        }
    }
}
