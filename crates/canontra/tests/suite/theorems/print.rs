//! Spells a random program in one language and one style, with at most one mutation.

use super::program::{Expression, Function, Statement, Style};

/// A language's templates. `%` stands for each argument in turn.
pub struct Syntax {
    pub language: &'static str,
    header: &'static str,
    /// A private and a public function's name, by number.
    names: [&'static str; 2],
    /// Their headers, from the name and the parameters.
    functions: [&'static str; 2],
    parameter: &'static str,
    declare: &'static str,
    end: &'static str,
    /// The headers of `if` and `while`, from the condition.
    branches: [&'static str; 2],
    otherwise: &'static str,
    close: &'static str,
    empty: &'static str,
    comment: &'static str,
    and: &'static str,
    not: &'static str,
}

pub const PYTHON: Syntax = Syntax {
    language: "python",
    header: "",
    names: ["_f%", "f%"],
    functions: ["def %(%, /):", "def %(%):"],
    parameter: "%",
    declare: "% = %",
    end: "",
    branches: ["if %:", "while %:"],
    otherwise: "else:",
    close: "",
    empty: "pass",
    comment: "# a note",
    and: "and",
    not: "not ",
};

pub const JAVASCRIPT: Syntax = Syntax {
    language: "javascript",
    header: "",
    names: ["f%", "f%"],
    functions: ["function %(%) {", "export function %(%) {"],
    parameter: "%",
    declare: "let % = %",
    end: ";",
    branches: ["if (%) {", "while (%) {"],
    otherwise: "} else {",
    close: "}",
    empty: ";",
    comment: "/* a note */ // and more",
    and: "&&",
    not: "!",
};

pub const TYPESCRIPT: Syntax =
    Syntax { language: "typescript", parameter: "%: number", declare: "let %: number = %", ..JAVASCRIPT };

pub const GO: Syntax = Syntax {
    language: "go",
    header: "package p",
    names: ["f%", "F%"],
    functions: ["func %(%) int {"; 2],
    parameter: "% int",
    declare: "% := %",
    end: "",
    branches: ["if % {", "for % {"],
    ..JAVASCRIPT
};

pub const RUST: Syntax = Syntax {
    language: "rust",
    functions: ["fn %(%) -> i32 {", "pub fn %(%) -> i32 {"],
    parameter: "mut %: i32",
    declare: "let mut % = %",
    branches: ["if % {", "while % {"],
    ..JAVASCRIPT
};

pub struct Printed {
    pub text: String,
    /// The number of places that can be mutated.
    pub sites: usize,
}

pub fn print(syntax: &Syntax, program: &[Function], style: &Style, mutation: Option<usize>) -> Printed {
    let (text, visible) = Default::default();
    let mut printer = Printer { syntax, program, style, mutation, text, visible, sites: 0, choices: 0, locals: 0 };
    // They are printed in one order and then shuffled, so that a site has one number in every style.
    let mut functions: Vec<_> = (0..program.len()).map(|place| (style.order[place], printer.function(place))).collect();
    functions.sort();
    let text: String = functions.into_iter().map(|(_, text)| text).collect();
    let text = format!("{}{}\n{text}", if style.bom { "\u{FEFF}" } else { "" }, syntax.header);
    Printed { text: if style.crlf { text.replace('\n', "\r\n") } else { text }, sites: printer.sites }
}

fn fill(template: &str, arguments: &[&str]) -> String {
    template.split('%').zip(arguments.iter().chain(&[""])).flat_map(|(text, argument)| [text, argument]).collect()
}

struct Printer<'a> {
    syntax: &'a Syntax,
    program: &'a [Function],
    style: &'a Style,
    mutation: Option<usize>,
    text: String,
    visible: Vec<String>,
    sites: usize,
    choices: usize,
    locals: usize,
}

impl Printer<'_> {
    /// Passes a site, and gives 1 if it is the one to mutate.
    fn mutates(&mut self) -> usize {
        self.sites += 1;
        usize::from(self.mutation == Some(self.sites - 1))
    }

    /// One of `count` things: the one that `wanted` picks, or the next if this is the mutation.
    fn pick(&mut self, wanted: usize, count: usize) -> usize {
        (wanted + if count > 1 { self.mutates() } else { 0 }) % count
    }

    fn chooses(&mut self) -> bool {
        self.choices += 1;
        self.style.choices[self.choices % self.style.choices.len()]
    }

    fn line(&mut self, depth: usize, code: &str) {
        let comment = if self.chooses() { self.syntax.comment } else { "" };
        let blank = if self.chooses() { "\n" } else { "" };
        self.text += &format!("{}{code} {comment}\n{blank}", self.style.indent.repeat(depth));
    }

    fn name(&self, function: usize) -> String {
        fill(self.syntax.names[usize::from(self.program[function].public)], &[&function.to_string()])
    }

    /// A name that no other local has. The same names serve other locals in other styles.
    fn local(&mut self) -> String {
        self.locals += 1;
        format!("v{}", self.locals ^ self.style.names)
    }

    fn function(&mut self, place: usize) -> String {
        let Function { public, parameters, ref body } = self.program[place];
        let count = parameters + self.mutates();
        self.visible = (0..count).map(|index| if public { format!("p{index}") } else { self.local() }).collect();
        let list: Vec<String> = self.visible.iter().map(|name| fill(self.syntax.parameter, &[name])).collect();
        self.visible.truncate(parameters);
        self.line(0, &fill(self.syntax.functions[usize::from(public)], &[&self.name(place), &list.join(", ")]));
        self.block(1, body);
        self.line(0, self.syntax.close);
        std::mem::take(&mut self.text)
    }

    fn block(&mut self, depth: usize, statements: &[Statement]) {
        let outer = self.visible.len();
        for statement in statements {
            if self.chooses() {
                self.line(depth, self.syntax.empty);
            }
            self.statement(depth, statement);
        }
        if statements.is_empty() {
            self.line(depth, self.syntax.empty);
        }
        self.visible.truncate(outer);
    }

    fn statement(&mut self, depth: usize, statement: &Statement) {
        let code = match statement {
            Statement::Declare(value) => {
                let (value, name) = (self.expression(value), self.local());
                self.visible.push(name.clone());
                fill(self.syntax.declare, &[&name, &value])
            }
            Statement::Assign(target, value) => format!("{} = {}", self.variable(*target), self.expression(value)),
            Statement::Return(value) => format!("return {}", self.expression(value)),
            Statement::If(test, then, otherwise) => return self.branch(depth, 0, test, then, otherwise),
            Statement::While(test, body) => return self.branch(depth, 1, test, body, &[]),
        };
        self.line(depth, &format!("{code}{}", self.syntax.end));
    }

    fn branch(&mut self, depth: usize, form: usize, test: &Expression, body: &[Statement], otherwise: &[Statement]) {
        let not = self.syntax.not.repeat(self.mutates());
        let test = format!("{not}({})", self.expression(test));
        self.line(depth, &fill(self.syntax.branches[form], &[&test]));
        self.block(depth + 1, body);
        if !otherwise.is_empty() {
            self.line(depth, self.syntax.otherwise);
            self.block(depth + 1, otherwise);
        }
        self.line(depth, self.syntax.close);
    }

    fn variable(&mut self, wanted: usize) -> String {
        let place = self.pick(wanted, self.visible.len());
        self.visible[place].clone()
    }

    fn expression(&mut self, expression: &Expression) -> String {
        let code = match expression {
            Expression::Number(value) => {
                let value = usize::from(*value) + self.mutates();
                if self.chooses() { format!("{value:#x}") } else { value.to_string() }
            }
            Expression::Variable(wanted) => self.variable(*wanted),
            Expression::Binary(operator, left, right) => {
                let operators = ["+", "-", "*", "<=", "==", self.syntax.and];
                let operator = operators[self.pick(*operator, operators.len())];
                let space = if self.chooses() { "  " } else { " " };
                format!("({}{space}{operator}{space}{})", self.expression(left), self.expression(right))
            }
            Expression::Call(callee, argument) => {
                let callee = self.pick(*callee, self.program.len());
                let comma = if self.chooses() { "," } else { "" };
                format!("{}({}{comma})", self.name(callee), self.expression(argument))
            }
        };
        if self.chooses() { format!("({code})") } else { code }
    }
}
