//! Writes a function's part of F_CF and F_DF.

use canontra_ir::{Class, Flow, Node};

use super::{Action, Function, Value};
use crate::encode::{Encoder, Numbering, Spelling};

#[derive(Debug, Default)]
pub(super) struct Writer {
    pub control: Encoder,
    pub data: Encoder,
    locals: Numbering,
    tests: Vec<Node>,
    /// By event: the number of definitions before it.
    definitions: Vec<u32>,
}

impl Writer {
    pub fn write(&mut self, function: Function<'_>) {
        self.write_control(function);
        self.write_data(function);
    }

    fn write_control(&mut self, Function { tree, bindings, node: function, owner, cfg, .. }: Function<'_>) {
        let Writer { control: out, locals, tests, .. } = self;
        locals.truncate(0);
        tests.clear();
        tests.extend(cfg.events.iter().filter(|event| event.action == Action::Test).map(|event| event.node));
        tests.sort_unstable();
        out.string(owner);
        out.count(cfg.blocks.len());
        for (id, block) in cfg.ids().zip(&cfg.blocks) {
            out.integer(block.loop_header.map_or(0, |header| header + 1));
            for event in cfg.events_of(id).iter().filter(|event| event.action == Action::Test) {
                out.byte(1);
                // A test inside this one is written with its own block, and a function with its own graph.
                let mut inner_tests = &tests[tests.partition_point(|&test| test <= event.node)..];
                out.subtree(tree, event.node, |node| {
                    if inner_tests.first() == Some(&node) || tree.role(node).flow == Flow::Function {
                        inner_tests = &inner_tests[inner_tests.partition_point(|&test| test < tree.end(node))..];
                        return None;
                    }
                    Some(match bindings.of(node).map(|id| (id, &bindings[id])) {
                        Some((_, binding)) if binding.class == Class::Parameter && binding.function == function => {
                            Spelling::Position(binding.position)
                        }
                        Some((id, binding)) if binding.renamed || (binding.is_inner() && binding.is_variable()) => {
                            Spelling::Local(locals.number(id))
                        }
                        _ => Spelling::Text,
                    })
                });
            }
            out.byte(0);
            out.count(cfg.successors(id).len());
            for edge in cfg.successors(id) {
                out.byte(edge.kind as u8);
                out.integer(edge.block);
            }
        }
    }

    /// Blocks are left out: a branch that merges nothing is no part of the data flow.
    fn write_data(&mut self, Function { tree, owner, cfg, ssa, .. }: Function<'_>) {
        let Writer { data: out, locals: cells, definitions, .. } = self;
        cells.truncate(0);
        definitions.clear();
        definitions.extend(cfg.events.iter().scan(0, |count, event| {
            let before = *count;
            *count += u32::from(matches!(event.action, Action::Define(_)));
            Some(before)
        }));
        let number = |value: Value| match value {
            Value::Undefined => 0,
            Value::Definition(event) => definitions[event as usize] * 2 + 1,
            Value::Phi(place) => place * 2 + 2,
        };
        out.string(owner);
        for (event, &value) in cfg.events.iter().zip(&ssa.values) {
            let (tag, operand) = match event.action {
                Action::Define(_) => (1, 0),
                Action::Use(_) => (2, number(value)),
                Action::Store(cell) => (3, cells.number(cell)),
                Action::Load(cell) => (4, cells.number(cell)),
                Action::Test | Action::Run => continue,
            };
            // The consumer of a use, or the producer of a definition, is the name's parent.
            out.bytes.extend_from_slice(&[tag, tree.kind(tree.parent(event.node)).0]);
            out.integer(operand);
        }
        out.byte(0);
        out.count(ssa.phis.len());
        for phi in &ssa.phis {
            out.count(ssa.operands(phi).len());
            ssa.operands(phi).iter().for_each(|&(_, value)| out.integer(number(value)));
        }
    }
}
