//! Random programs, with branches, loops, calls, and names that are used again for other shapes.

use fastrand::Rng;
use half::{bf16, f16};
use lli_isa::{Element, Shape};
use llic::Tensors;

const INTEGER_OPS: &[&str] =
    &["add", "sub", "mul", "and", "or", "xor", "shl", "shr", "min", "max", "eq", "ne", "lt", "le"];
const BRANCHES: &[&str] = &["jeq", "jne", "jlt", "jle", "jgt", "jge"];
const NAMES: &[&str] = &["a", "b", "c", "d", "e", "f", "g", "add"];

pub struct Random {
    pub text: String,
    pub tensors: Tensors,
    /// The weights once more, for the interpreter.
    pub weights: Vec<(String, Vec<f64>)>,
}

/// With `is_wild`, jumps go anywhere, so a path may lack a value. All programs end.
pub fn program(seed: u64, is_wild: bool) -> Random {
    let head =
        "layout wide\ndim SLOTS = 5\nconst HALF = 5e-1\nscratch fuel : u32\nscratch table : u8[SLOTS, 2]\n".to_owned();
    let made = Random { text: head, tensors: Tensors::default(), weights: Vec::new() };
    let (body, scope, routines) = Default::default();
    let mut maker = Maker { rng: Rng::with_seed(seed), made, body, scope, routines, fixed: 0, count: 0, is_wild };
    for number in 0..maker.rng.usize(..3) {
        maker.routine(&format!("helper{number}"));
    }
    maker.routine("main");
    maker.made
}

/// Changes a word or a line of a program, which mostly makes it wrong.
pub fn spoil(text: &str, seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let (at, other) = (rng.usize(..lines.len()), rng.usize(..lines.len()));
    let pieces =
        |line: &str| line.split_inclusive([' ', ',', '[', ']', '(', ')', ':']).map(str::to_owned).collect::<Vec<_>>();
    let odd =
        ["0 ", "1.5e ", "99999999999", "-1", "0x", "1e38", "\"", "é", "∀", "u8 ", "end", "main ", "[7]", "x*", ""];
    match rng.u8(..8) {
        0 => drop(lines.remove(at)),
        1 => lines.swap(at, other),
        2 => lines.insert(at, lines[other].clone()),
        choice => {
            let (mut words, mut others) = (pieces(&lines[at]), pieces(&lines[other]));
            let place = rng.usize(..words.len());
            let ending: String =
                words[place].chars().skip_while(|c| c.is_alphanumeric() || "_.-".contains(*c)).collect();
            words[place] = match choice {
                3 => odd[rng.usize(..odd.len())].to_owned(),
                4 => format!("{}{ending}", rng.u8(..9)),
                _ => {
                    others
                        .swap_remove(rng.usize(..others.len()))
                        .trim_end_matches([' ', ',', '[', ']', '(', ')', ':'])
                        .to_owned()
                        + &ending
                }
            };
            lines[at] = words.concat();
        }
    }
    lines.join("\n")
}

struct Maker {
    rng: Rng,
    made: Random,
    body: Vec<String>,
    /// The values that every path has assigned.
    scope: Vec<(String, Shape)>,
    /// How many of them belong to an outer block, and so must keep their shapes.
    fixed: usize,
    routines: Vec<(String, Vec<Shape>, Vec<Shape>)>,
    count: usize,
    is_wild: bool,
}

fn floats(dims: &[u32]) -> Shape {
    Shape::new(Element::F32, dims).unwrap()
}

impl Maker {
    fn routine(&mut self, name: &str) {
        let most = if name == "main" { 0 } else { 2 };
        let [parameters, results] =
            [(); 2].map(|()| (0..self.rng.usize(..=most)).map(|_| self.shape()).collect::<Vec<_>>());
        self.scope = NAMES.iter().map(|name| name.to_string()).zip(parameters.clone()).collect();
        let taken: Vec<_> = self.scope.iter().map(|(name, shape)| format!("{name}: {shape}")).collect();
        let given: Vec<_> = results.iter().map(Shape::to_string).collect();
        let arrow = if given.is_empty() { String::new() } else { format!(" -> ({})", given.join(", ")) };
        (0..self.rng.usize(4..14)).for_each(|_| self.statement(0));
        self.scope.clone().iter().for_each(|(name, shape)| self.show(name, *shape));
        let returned = self.operands(&results);
        self.line(format!("ret {returned}"));
        if self.is_wild {
            self.scatter_jumps();
        }
        let body = std::mem::take(&mut self.body).join("\n");
        self.made.text += &format!("routine {name}({}){arrow}\n{body}\nend\n", taken.join(", "));
        self.routines.push((name.to_owned(), parameters, results));
    }

    fn scatter_jumps(&mut self) {
        for _ in 0..self.rng.usize(1..4) {
            let label = self.fresh("wild");
            self.body.insert(self.rng.usize(..self.body.len()), format!("{label}:"));
            let jump = format!("  spent = bump fuel, 1\n  jlt spent, {}, {label}", self.rng.u8(..12));
            self.body.insert(self.rng.usize(..self.body.len()), jump);
        }
    }

    fn statement(&mut self, depth: usize) {
        match self.rng.u8(..if depth < 3 { 20 } else { 16 }) {
            0..=4 => self.integer_statement(),
            5..=11 => self.tensor_statement(),
            12 | 13 if !self.routines.is_empty() => {
                let (name, parameters, results) = self.rng.choice(&self.routines).unwrap().clone();
                let arguments = self.operands(&parameters);
                self.assign(&results, format!("{name} {arguments}"));
            }
            12..=15 => {
                if let Some((name, shape)) = self.rng.choice(&self.scope).cloned() {
                    self.show(&name, shape);
                }
            }
            16 | 17 => self.branch(depth),
            _ => self.repeat(depth),
        }
    }

    fn block(&mut self, depth: usize, last: impl FnOnce(&mut Maker)) {
        let outer = std::mem::replace(&mut self.fixed, self.scope.len());
        (0..self.rng.usize(1..5)).for_each(|_| self.statement(depth + 1));
        last(self);
        self.scope.truncate(std::mem::replace(&mut self.fixed, outer));
    }

    /// Both arms may assign a name that is new.
    fn branch(&mut self, depth: usize) {
        let [other, done, joined] = ["other", "done", "joined"].map(|stem| self.fresh(stem));
        let (shape, is_joined) = (self.shape(), self.scope.len() < 6 && self.rng.bool());
        let join = |maker: &mut Maker| {
            let value = maker.operand(shape);
            maker.body.extend(is_joined.then(|| format!("  {joined} = load {value}")));
        };
        self.test(&other);
        self.block(depth, join);
        self.body.push(format!("  jmp {done}\n{other}:"));
        self.block(depth, join);
        self.body.push(format!("{done}:"));
        self.scope.extend(is_joined.then_some((joined, shape)));
    }

    fn repeat(&mut self, depth: usize) {
        let [again, out, turn] = ["again", "out", "turn"].map(|stem| self.fresh(stem));
        let turns = self.rng.u8(1..4);
        self.body.push(format!("  {turn} = load 0\n{again}:"));
        self.block(depth, |maker| {
            if maker.rng.bool() {
                maker.test(&out);
            }
        });
        self.body.push(format!("  {turn} = add {turn}, 1\n  jlt {turn}, {turns}, {again}\n{out}:"));
    }

    fn test(&mut self, label: &str) {
        let (op, count) = match self.rng.bool() {
            true => (self.pick(BRANCHES), 2),
            false => (self.pick(&["jz", "jnz"]), 1),
        };
        let operands = self.operands(&vec![Shape::INTEGER; count]);
        self.line(format!("{op} {operands}, {label}"));
    }

    fn integer_statement(&mut self) {
        let [x, y] = [(); 2].map(|()| self.operand(Shape::INTEGER));
        let text = match self.rng.u8(..8) {
            0 => return self.line(format!("slot = rem {x}, SLOTS\n  store table[slot, 1], {y}")),
            1 => {
                self.line(format!("slot = rem {x}, SLOTS"));
                "load table[slot, 1]".to_owned()
            }
            2 => format!("{} {x}, 0x7", self.pick(&["div", "rem"])),
            _ => format!("{} {x}, {y}", self.pick(INTEGER_OPS)),
        };
        self.assign(&[Shape::INTEGER], text);
    }

    fn tensor_statement(&mut self) {
        let known: Vec<_> = self.scope.iter().map(|&(_, shape)| shape).filter(|it| !it.dims().is_empty()).collect();
        let fresh = floats(&[self.size()]);
        let shape = self.rng.choice(known).unwrap_or(fresh);
        let (x, n, (&d, leading)) = (self.operand(shape), self.size(), shape.dims().split_last().unwrap());
        let (dims, text) = match (self.rng.u8(..13), leading) {
            (0, _) => (shape.dims().to_vec(), format!("rmsn {x}, {}, 1.0e-2", self.weight(&[d]))),
            (1, _) => ([leading, &[n]].concat(), format!("linear {x}, {}", self.weight(&[n, d]))),
            (2, []) => (vec![4, n], format!("qkv {x}, {}", self.weight(&[4, n, d]))),
            (2, &[h]) => (vec![n], format!("outproj {x}, {}", self.weight(&[n, h, d]))),
            (3, &[h]) => (vec![d, h], format!("transpose {x}")),
            (4, &[h]) => (vec![h * d], format!("reshape {x}, f32[{}]", h * d)),
            (5 | 6, &[h]) => {
                let (groups, position) = (if h % 2 == 0 { 2 } else { 1 }, self.rng.u32(..70));
                let [keys, values] = [(); 2].map(|()| self.weight(&[70, groups, d]));
                (vec![h, d], format!("attn {x}, {keys}, {values}, {position}"))
            }
            (7, _) if d % 2 == 0 => (shape.dims().to_vec(), format!("rope {x}, {n}, 10_000.0")),
            (8, []) => return self.assign(&[Shape::INTEGER], format!("argmax {x}")),
            (8, &[h]) => (vec![d], format!("load {x}[{}]", h - 1)),
            (9, _) => (vec![d], format!("embed {}, {}", self.weight(&[n, d]), n / 2)),
            (10 | 11, _) => {
                let other = [shape, floats(&[d]), floats(&[])][self.rng.usize(..3)];
                (shape.dims().to_vec(), format!("{} {x}, {}", self.pick(&["add", "mul", "sub"]), self.operand(other)))
            }
            _ => (shape.dims().to_vec(), format!("{} {x}", self.pick(&["silu", "softmax"]))),
        };
        self.assign(&[floats(&dims)], text);
    }

    fn assign(&mut self, shapes: &[Shape], text: String) {
        let mut names: Vec<&str> = Vec::new();
        for &shape in shapes {
            let keeps_shape = |name: &str| self.scope[..self.fixed].iter().all(|(it, old)| it != name || *old == shape);
            let free: Vec<_> =
                NAMES.iter().copied().filter(|name| keeps_shape(name) && !names.contains(name)).collect();
            let Some(name) = self.rng.choice(free) else { return };
            names.push(name);
        }
        for (name, &shape) in names.iter().zip(shapes) {
            match self.scope.iter_mut().find(|(it, _)| it == name) {
                Some(known) => known.1 = shape,
                None => self.scope.push((name.to_string(), shape)),
            }
        }
        self.line(if names.is_empty() { text } else { format!("{} = {text}", names.join(", ")) });
    }

    /// Makes a value seen.
    fn show(&mut self, name: &str, shape: Shape) {
        if shape == Shape::INTEGER {
            return self.line(format!("append {name}"));
        }
        let output = self.fresh("shown");
        self.made.text += &format!("output {output} : {shape}\n");
        self.line(format!("store {output}, {name}"));
    }

    fn operands(&mut self, shapes: &[Shape]) -> String {
        shapes.iter().map(|&shape| self.operand(shape)).collect::<Vec<_>>().join(", ")
    }

    fn operand(&mut self, shape: Shape) -> String {
        let known: Vec<_> = self.scope.iter().filter(|(_, it)| *it == shape).collect();
        match self.rng.choice(known).filter(|_| self.rng.u8(..5) > 0) {
            Some((name, _)) => name.clone(),
            None if shape == Shape::INTEGER => (self.rng.u32(..) >> self.rng.u8(..32)).to_string(),
            None if shape.dims().is_empty() => {
                self.pick(&["HALF", "-1.25", "0.300", "0.0", "0.12345678901234"]).to_owned()
            }
            None => self.declare_weight(shape),
        }
    }

    fn weight(&mut self, dims: &[u32]) -> String {
        let element = self.rng.choice([Element::F32, Element::F16, Element::Bf16]).unwrap();
        self.declare_weight(Shape::new(element, dims).unwrap())
    }

    /// Each type holds these floats exactly.
    fn declare_weight(&mut self, shape: Shape) -> String {
        let name = self.fresh("w");
        let numbers: Vec<f64> = (0..shape.count()).map(|_| f64::from(self.rng.i8(..)) / 128.0).collect();
        self.made.tensors.insert(&name, shape, &stored(shape.element, &numbers));
        self.made.text += &format!("weight {name} : {shape}\n");
        self.made.weights.push((name.clone(), numbers));
        name
    }

    fn shape(&mut self) -> Shape {
        let dims = [self.size(), self.size()];
        self.rng.choice([Shape::INTEGER, Shape::INTEGER, floats(&[]), floats(&dims[..1]), floats(&dims)]).unwrap()
    }

    fn size(&mut self) -> u32 {
        self.rng.choice([1, 2, 3, 4, 6, 18]).unwrap()
    }

    fn pick<'w>(&mut self, words: &[&'w str]) -> &'w str {
        words[self.rng.usize(..words.len())]
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.count += 1;
        format!("{stem}{}", self.count)
    }

    fn line(&mut self, text: String) {
        self.body.push(format!("  {text}"));
    }
}

pub fn stored(element: Element, numbers: &[f64]) -> Vec<u8> {
    let bytes = |&number: &f64| match element {
        Element::F16 => f16::from_f64(number).to_le_bytes().to_vec(),
        Element::Bf16 => bf16::from_f64(number).to_le_bytes().to_vec(),
        _ => (number as f32).to_le_bytes().to_vec(),
    };
    numbers.iter().flat_map(bytes).collect()
}
