//! A function's graphs as text for people.

use std::collections::HashMap;
use std::fmt::Write;

use canontra_ir::Node;

use super::{Action, BlockId, Function, Value};

impl Function<'_> {
    /// The blocks with their phis, events and edges. `text` is the decoded source, for conditions.
    ///
    /// `x.2` is the second value of `x`, `[x]` a variable outside SSA, and `→ CALL` a use's consumer.
    pub fn dump(&self, text: &str) -> String {
        let Function { tree, cfg, .. } = *self;
        let owner = String::from_utf8_lossy(self.owner);
        let mut out = match self.node {
            Node::ROOT => "file\n".to_owned(),
            node => format!("{} {owner}, line {}\n", tree.kind_name(node), tree.line(tree.span(node).start)),
        };
        let exit = cfg.ids().end - 1;
        let block_name = |block: BlockId| if block == exit { "exit".to_owned() } else { format!("b{block}") };
        for (id, lines) in (0..exit).zip(self.describe_blocks(text)) {
            let block = &cfg.blocks[id as usize];
            let _ = match block.loop_header {
                Some(header) => writeln!(out, "  b{id}: in loop b{header}, depth {}", block.loop_depth),
                None => writeln!(out, "  b{id}:"),
            };
            let edges = cfg.successors(id).iter().map(|edge| format!("{:?} {}", edge.kind, block_name(edge.block)));
            for line in lines.into_iter().chain([format!("⇒ {}", edges.collect::<Vec<_>>().join(", "))]) {
                let _ = writeln!(out, "    {line}");
            }
        }
        out
    }

    /// For each block, a line for each phi and event.
    pub fn describe_blocks(&self, text: &str) -> Vec<Vec<String>> {
        let Function { tree, cfg, ssa, .. } = *self;
        let names = self.value_names();
        let value_name = |value: Value| names.get(&value).map_or("undefined", String::as_str);
        let mut blocks = vec![Vec::new(); cfg.blocks.len()];
        for (phi, place) in ssa.phis.iter().zip(0..) {
            let operands = ssa.operands(phi).iter().map(|&(from, value)| format!("b{from}: {}", value_name(value)));
            let operands = operands.collect::<Vec<_>>().join(", ");
            blocks[phi.block as usize].push(format!("{} = phi({operands})", value_name(Value::Phi(place))));
        }
        for (lines, block) in blocks.iter_mut().zip(&cfg.blocks) {
            for place in block.events.clone() {
                let event = cfg.events[place as usize];
                let name = String::from_utf8_lossy(tree.bytes(event.node));
                let parent = tree.kind_name(tree.parent(event.node));
                lines.push(match event.action {
                    Action::Define(_) => format!("{} ← {parent}", value_name(Value::Definition(place))),
                    Action::Use(_) if ssa.values[place as usize] == Value::Undefined => format!("{name}? → {parent}"),
                    Action::Use(_) => format!("{} → {parent}", value_name(ssa.values[place as usize])),
                    Action::Store(_) => format!("[{name}] ← {parent}"),
                    Action::Load(_) => format!("[{name}] → {parent}"),
                    Action::Run => continue,
                    Action::Test => {
                        let span = tree.span(event.node);
                        let source = text.get(span.start as usize..span.end as usize).unwrap_or_default();
                        format!("test {}", source.split_whitespace().take(24).collect::<Vec<_>>().join(" "))
                    }
                });
            }
        }
        blocks
    }

    /// The nodes with no children that a block runs.
    pub fn nodes_of(&self, block: BlockId) -> impl Iterator<Item = Node> {
        self.cfg.events_of(block).iter().filter(|event| event.action == Action::Run).map(|event| event.node)
    }

    /// A name for each definition and phi: its variable's, numbered in block order.
    pub fn value_names(&self) -> HashMap<Value, String> {
        let Function { tree, bindings, cfg, ssa, .. } = *self;
        let phis = ssa.phis.iter().zip(0..).map(|(phi, place)| (phi.block, phi.variable, Value::Phi(place)));
        let definitions = cfg.ids().flat_map(|block| {
            cfg.blocks[block as usize].events.clone().filter_map(move |place| match cfg.events[place as usize].action {
                Action::Define(variable) => Some((block, variable, Value::Definition(place))),
                _ => None,
            })
        });
        let mut values: Vec<_> = phis.chain(definitions).collect();
        values.sort_by_key(|&(block, ..)| block);
        let mut counts = HashMap::new();
        let mut name = |variable| {
            let text = bindings[variable].name;
            let count = counts.entry(text).and_modify(|count| *count += 1).or_insert(1);
            format!("{}.{count}", String::from_utf8_lossy(tree.texts.get(text)))
        };
        values.into_iter().map(|(_, variable, value)| (value, name(variable))).collect()
    }
}
