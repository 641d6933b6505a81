//! The opcodes.

crate::numbered! {
    /// What an instruction does. [`crate::rules`] says what it takes and gives.
    Op {
        Rmsn = 1 "rmsn",
        Qkv = 2 "qkv",
        Attn = 3 "attn",
        Outproj = 4 "outproj",
        Silu = 5 "silu",
        Rope = 6 "rope",
        Add = 7 "add",
        Mul = 8 "mul",
        Load = 9 "load",
        Store = 10 "store",
        Jmp = 11 "jmp",
        Jz = 12 "jz",
        Halt = 13 "halt",
        Transpose = 14 "transpose",
        Reshape = 15 "reshape",
        Softmax = 16 "softmax",
        Embed = 17 "embed",
        Argmax = 18 "argmax",
        Linear = 19 "linear",
        Sub = 20 "sub",
        Div = 21 "div",
        Rem = 22 "rem",
        And = 23 "and",
        Or = 24 "or",
        Xor = 25 "xor",
        Shl = 26 "shl",
        Shr = 27 "shr",
        Min = 28 "min",
        Max = 29 "max",
        Eq = 30 "eq",
        Ne = 31 "ne",
        Lt = 32 "lt",
        Le = 33 "le",
        Jnz = 34 "jnz",
        Jeq = 35 "jeq",
        Jne = 36 "jne",
        Jlt = 37 "jlt",
        Jle = 38 "jle",
        Jgt = 39 "jgt",
        Jge = 40 "jge",
        Call = 41 "call",
        Ret = 42 "ret",
        Bump = 43 "bump",
        Sha256 = 44 "sha256",
        Peek = 45 "peek",
        Append = 46 "append",
        Pool = 47 "pool",
        Claim = 48 "claim",
        Release = 49 "release",
        Float = 50 "float",
        /// A routine's first line. Its results are the parameters, and its operands the shapes that it returns.
        Enter = 61 "enter",
        /// A routine's last line.
        End = 62 "end",
        /// The only place where a jump may land.
        Label = 63 "label",
    }
}

crate::numbered! {
    /// Where control goes after an instruction. A jump's target is its last operand.
    Flow {
        Next = 0 "next",
        /// To its target, or to the next.
        Branch = 1 "branch",
        Jump = 2 "jump",
        /// Out of the routine.
        Stop = 3 "stop",
    }
}

impl Op {
    /// The op that a line of source may name. The last three have statements of their own.
    pub fn in_source(word: &str) -> Option<Op> {
        Op::from_word(word).filter(|&op| op < Op::Enter)
    }

    /// Where control goes after it.
    pub fn flow(self) -> Flow {
        match self {
            Op::Jmp => Flow::Jump,
            Op::Jz | Op::Jnz | Op::Jeq | Op::Jne | Op::Jlt | Op::Jle | Op::Jgt | Op::Jge => Flow::Branch,
            Op::Halt | Op::Ret | Op::End => Flow::Stop,
            _ => Flow::Next,
        }
    }

    /// Whether its last operand is a label that it may go to.
    pub fn jumps(self) -> bool {
        matches!(self.flow(), Flow::Branch | Flow::Jump)
    }

    /// Whether the next instruction may run after it.
    pub fn continues(self) -> bool {
        matches!(self.flow(), Flow::Next | Flow::Branch)
    }
}
