//! A direct interpreter of source, with names for registers and `f64` for floats. It has the ops that random
//! programs use, and its arithmetic is also the plain reference for models.

use std::collections::HashMap;

use lli_syntax::{Field, Kind, Literal, Role, Syntax, groups};

/// Integers are held as floats too, which is exact.
#[derive(Clone, Debug)]
pub struct Tensor {
    pub dims: Vec<usize>,
    pub data: Vec<f64>,
    is_integer: bool,
}

pub struct Interpreter<'t> {
    syntax: &'t Syntax<'t>,
    pub memory: HashMap<&'t str, Tensor>,
    routines: HashMap<&'t str, usize>,
    pub log: Vec<u32>,
    /// Whether rounding might have taken the machine elsewhere.
    pub is_fragile: bool,
}

type Values<'t> = HashMap<&'t str, Tensor>;

fn integer(value: u32) -> Tensor {
    Tensor { dims: Vec::new(), data: vec![value.into()], is_integer: true }
}

fn floats(dims: Vec<usize>, data: Vec<f64>) -> Tensor {
    assert_eq!(dims.iter().product::<usize>(), data.len());
    Tensor { dims, data, is_integer: false }
}

pub fn run<'t>(syntax: &'t Syntax<'t>, weights: &[(String, Vec<f64>)]) -> Interpreter<'t> {
    let (memory, routines, log) = Default::default();
    let mut interpreter = Interpreter { syntax, memory, routines, log, is_fragile: false };
    for (at, statement) in syntax.statements.iter().enumerate() {
        let (fields, none) = (syntax.fields(statement), Values::new());
        let content = match statement.kind {
            Kind::Dim | Kind::Const => interpreter.read(&fields[1..], &none),
            Kind::Weight | Kind::Output | Kind::Scratch => {
                let mut zeros = interpreter.read(&fields[1..], &none);
                if let Some((_, data)) = weights.iter().find(|(name, _)| name == fields[0].text) {
                    zeros.data = data.clone();
                }
                zeros
            }
            kind => {
                interpreter.routines.extend((kind == Kind::Routine).then_some((fields[0].text, at)));
                continue;
            }
        };
        interpreter.memory.insert(fields[0].text, content);
    }
    interpreter.call("main", Vec::new());
    interpreter
}

impl<'t> Interpreter<'t> {
    fn call(&mut self, name: &str, arguments: Vec<Tensor>) -> Vec<Tensor> {
        let (syntax, start) = (self.syntax, self.routines[name]);
        let names = |fields: &'t [Field<'t>]| groups(fields, Role::Result).map(|group| group[0].text);
        let mut values: Values = names(syntax.fields(&syntax.statements[start])).zip(arguments).collect();
        let mut at = start;
        loop {
            at += 1;
            let fields = syntax.fields(&syntax.statements[at]);
            let Some(op) = groups(fields, Role::Op).next().map(|group| group[0].text) else { continue };
            let mut written: Vec<_> = groups(fields, Role::Operand).collect();
            let label = written.pop_if(|_| op.starts_with('j'));
            let operands: Vec<_> = written.iter().map(|group| self.read(group, &values)).collect();
            let number = |at: usize| operands.get(at).map_or(0, |operand| operand.data[0] as u32);
            let (x, y) = (number(0), number(1));
            let results = match op {
                "ret" | "end" => return operands,
                "append" => {
                    self.log.push(x);
                    continue;
                }
                "store" | "bump" => {
                    let data = match (op, written[0][0].text) {
                        ("bump", _) => vec![x.wrapping_add(y).into()],
                        (_, "table") => vec![(y as u8).into()],
                        _ => operands[1].data.clone(),
                    };
                    let start = self.locate(written[0], &values).1;
                    self.memory.get_mut(written[0][0].text).unwrap().data[start..][..data.len()].copy_from_slice(&data);
                    vec![integer(x)]
                }
                _ if let Some(label) = label => {
                    let test = op[1..].replace("nz", "ne").replace('z', "eq");
                    if op == "jmp" || arithmetic(&test, x, y) == 1 {
                        let is_it = |it: &usize| {
                            let statement = &syntax.statements[*it];
                            statement.kind == Kind::Label && syntax.fields(statement)[0].text == label[0].text
                        };
                        at = (start..).find(is_it).unwrap();
                    }
                    continue;
                }
                _ if self.routines.contains_key(op) => self.call(op, operands),
                "load" => operands,
                _ if operands[0].is_integer => vec![integer(arithmetic(op, x, y))],
                _ => vec![self.compute(op, &operands)],
            };
            self.is_fragile |= results.iter().any(|it| !it.is_integer && it.data.iter().any(|x| x.abs() > 100.0));
            values.extend(names(fields).zip(results));
        }
    }

    fn read(&self, group: &[Field], values: &Values) -> Tensor {
        match (group[0].literal, group[0].text) {
            (Some(Literal::Integer(value)), _) => integer(value),
            (Some(_), text) => floats(Vec::new(), vec![text.replace('_', "").parse().unwrap()]),
            (None, element @ ("u8" | "u32" | "f16" | "bf16" | "f32")) => {
                let dims = self.indexes(group, values);
                Tensor { data: vec![0.0; dims.iter().product()], dims, is_integer: element.starts_with('u') }
            }
            (None, _) => {
                let (whole, start) = self.locate(group, values);
                let dims = whole.dims[group.len() - 1..].to_vec();
                Tensor { data: whole.data[start..][..dims.iter().product()].to_vec(), dims, ..*whole }
            }
        }
    }

    fn indexes(&self, group: &[Field], values: &Values) -> Vec<usize> {
        group[1..].chunks(1).map(|index| self.read(index, values).data[0] as usize).collect()
    }

    fn locate<'a>(&'a self, group: &[Field], values: &'a Values) -> (&'a Tensor, usize) {
        let whole = values.get(group[0].text).unwrap_or_else(|| &self.memory[group[0].text]);
        let offset = |(axis, index): (usize, usize)| index * whole.dims[axis + 1..].iter().product::<usize>();
        (whole, self.indexes(group, values).into_iter().enumerate().map(offset).sum())
    }

    fn compute(&mut self, op: &str, operands: &[Tensor]) -> Tensor {
        let (x, y, last) = (&operands[0], &operands[operands.len().min(2) - 1], &operands[operands.len() - 1]);
        let (width, scalar) = (x.dims.last().copied().unwrap_or(1), last.data[0]);
        let by_row =
            |row: &dyn Fn(&[f64]) -> Vec<f64>| floats(x.dims.clone(), x.data.chunks(width).flat_map(row).collect());
        let with =
            |op: fn(f64, f64) -> f64| x.data.iter().zip(y.data.iter().cycle()).map(|(&x, &y)| op(x, y)).collect();
        match op {
            "add" => floats(x.dims.clone(), with(|x, y| x + y)),
            "sub" => floats(x.dims.clone(), with(|x, y| x - y)),
            "mul" => floats(x.dims.clone(), with(|x, y| x * y)),
            "silu" => by_row(&silu),
            "softmax" => by_row(&softmax),
            "rmsn" => by_row(&|row| rms_norm(row, &y.data, scalar)),
            "rope" => by_row(&|row| rotate(row, y.data[0], scalar)),
            "linear" | "qkv" => {
                let dims = [&x.dims[..x.dims.len() - 1], &y.dims[..y.dims.len() - 1]].concat();
                floats(dims, x.data.chunks(width).flat_map(|row| project(row, &y.data)).collect())
            }
            "outproj" => floats(vec![y.dims[0]], project(&x.data, &y.data)),
            "attn" => {
                let seen = (scalar as usize + 1) * y.dims[1] * width;
                floats(x.dims.clone(), attend(&x.data, &y.data[..seen], &operands[2].data[..seen], y.dims[1], width))
            }
            "transpose" => {
                let columns = (0..width).flat_map(|column| x.data.iter().copied().skip(column).step_by(width));
                floats(vec![width, x.dims[0]], columns.collect())
            }
            "reshape" => floats(y.dims.clone(), x.data.clone()),
            "embed" => floats(vec![width], x.data[scalar as usize * width..][..width].to_vec()),
            "argmax" => {
                let best = argmax(&x.data);
                self.is_fragile |= x.data.iter().filter(|&other| x.data[best] - other < 1e-3).count() > 1;
                integer(best as u32)
            }
            _ => panic!("`{op}` is not interpreted"),
        }
    }
}

fn arithmetic(op: &str, x: u32, y: u32) -> u32 {
    let (x, y) = (u64::from(x), u64::from(y));
    (match op {
        "add" => x + y,
        "sub" => x + (1 << 32) - y,
        "mul" => x * y,
        "div" => x / y,
        "rem" => x % y,
        "and" => x & y,
        "or" => x | y,
        "xor" => x ^ y,
        "shl" => x << y.min(32),
        "shr" => x >> y.min(32),
        "min" => x.min(y),
        "max" => x.max(y),
        "eq" => (x == y).into(),
        "ne" => (x != y).into(),
        "lt" => (x < y).into(),
        "le" => (x <= y).into(),
        "gt" => (x > y).into(),
        "ge" => (x >= y).into(),
        _ => panic!("`{op}` is not interpreted"),
    }) as u32
}

fn dot(x: &[f64], y: &[f64]) -> f64 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

pub fn project(x: &[f64], weights: &[f64]) -> Vec<f64> {
    weights.chunks(x.len()).map(|row| dot(x, row)).collect()
}

pub fn silu(x: &[f64]) -> Vec<f64> {
    x.iter().map(|x| x / (1.0 + (-x).exp())).collect()
}

pub fn argmax(x: &[f64]) -> usize {
    (0..x.len()).fold(0, |best, at| if x[at] > x[best] { at } else { best })
}

fn softmax(x: &[f64]) -> Vec<f64> {
    let powers = x.iter().map(|other| (other - x[argmax(x)]).exp());
    let total: f64 = powers.clone().sum();
    powers.map(|power| power / total).collect()
}

pub fn rms_norm(x: &[f64], weights: &[f64], epsilon: f64) -> Vec<f64> {
    let root = (dot(x, x) / x.len() as f64 + epsilon).sqrt();
    x.iter().zip(weights).map(|(x, weight)| x / root * weight).collect()
}

pub fn rotate(x: &[f64], position: f64, base: f64) -> Vec<f64> {
    let half = x.len() / 2;
    let turned = |at: usize| {
        let angle = position / base.powf((at % half) as f64 / half as f64);
        x[at] * angle.cos() + if at < half { -x[at + half] } else { x[at - half] } * angle.sin()
    };
    (0..x.len()).map(turned).collect()
}

pub fn attend(queries: &[f64], keys: &[f64], values: &[f64], groups: usize, width: usize) -> Vec<f64> {
    let heads = queries.len() / width;
    let one = |(head, query): (usize, &[f64])| {
        let own = |rows: &[f64]| {
            rows.chunks(width).skip(head * groups / heads).step_by(groups).map(<[f64]>::to_vec).collect::<Vec<_>>()
        };
        let shares = softmax(&own(keys).iter().map(|key| dot(query, key) / (width as f64).sqrt()).collect::<Vec<_>>());
        let values = own(values);
        (0..width).map(move |at| shares.iter().zip(&values).map(|(share, value)| share * value[at]).sum::<f64>())
    };
    queries.chunks(width).enumerate().flat_map(one).collect()
}
