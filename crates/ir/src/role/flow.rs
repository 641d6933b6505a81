//! Roles for control flow.

/// How control passes through a node.
///
/// A *test* is a child marked [`Marks::TEST`](crate::Marks::TEST). It is evaluated and then branched on,
/// and its subtree is the condition on those edges. If it is an `And` or an `Or`, each operand is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// The children run in order.
    Plain,
    /// Nothing in the subtree runs here: a type, an attribute, a macro's definition. Names and
    /// functions inside it are still resolved and analysed.
    Inert,
    /// Code that runs later, with a graph of its own. The children run in order in that graph.
    Function,
    /// `if`, `?:`, `switch`, `match`, `select`. Children that are not cases are the subject and run
    /// first. Then the cases are tried in order, and one with no test is tried last, wherever it stands.
    /// A chain of `else if` is one branch with many cases, so that its length costs no depth.
    Branch {
        /// The end of one case runs on into the next.
        falls_through: bool,
        /// A `Break` with no label leaves it.
        breakable: bool,
        /// Some case always applies.
        exhaustive: bool,
    },
    /// An arm of a branch. It applies when all its tests pass; they come first, and the rest is its body.
    /// For `case a, b:` and the like, make the test an `Or`.
    Case,
    /// `&&`, over two or more children.
    And,
    /// `||`, over two or more children.
    Or,
    /// `??`, over two or more children.
    Coalesce,
    /// An optional chain: where its links go when their value is missing.
    Chain,
    /// Runs its children, then either goes on or skips the rest of the innermost chain.
    ChainLink,
    /// Children marked `SETUP` come first and run once. The rest run in order and then repeat. A failed
    /// test or an exhausted `Next` leaves the loop, through its `Else` if it has one. `continue` goes to
    /// the first child marked `STEP`, or else to the top. So `do … while` is a body, then a child marked
    /// both `STEP` and `TEST`.
    Loop,
    /// A child of a loop: takes the next item, with the loop's setup as the condition, then runs its
    /// children, which are the targets.
    Next,
    /// A child of a loop or a `Try`, after the body: runs when that ends of itself.
    Else,
    /// The body is the children before the first `Handler`, `Else` or `Finally`.
    Try,
    /// A child of a `Try`, shaped as a case: with no test it catches everything.
    Handler,
    /// The last child of a `Try`: runs however that is left.
    Finally,
    /// The children run in order, and an exception in the last may be swallowed.
    With,
    /// Tests the first child. If that fails, runs the others and throws.
    Assert,
    /// The first child declares a label, and the others are what it labels.
    Labeled,
    /// Runs its children, then leaves the function.
    Return,
    /// Runs its children, then raises an exception.
    Throw,
    /// Runs its children, then either goes on or leaves the function: Rust's `?`.
    Propagate,
    /// Runs its children, and schedules a call for when the function ends.
    Defer,
    /// Runs its children, then leaves the loop or breakable branch. A child that is a name in the
    /// label space picks the labelled statement instead.
    Break,
    /// As `Break`, but starts the loop's next turn.
    Continue,
    /// Jumps to the label that its child names.
    Goto,
    /// Jumps to the body of the next case.
    Fallthrough,
}

impl Flow {
    /// The branch of an `if` or a `?:`, whose `else` is a case with no test.
    pub const IF: Flow = Flow::Branch { falls_through: false, breakable: false, exhaustive: false };
}
