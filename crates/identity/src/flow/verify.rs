//! Checks a function's graphs with code that shares nothing with what built them.

use super::{Action, BlockId, Cfg, EdgeKind, Function, Value};
use crate::BindingId;

impl Function<'_> {
    /// Checks that every block can be reached and is maximal, and that every use sees a value of its own
    /// variable whose definition dominates it.
    pub fn verify(&self) -> Result<(), String> {
        verify(self.cfg, self.ssa)
    }
}

fn verify(cfg: &Cfg, ssa: &super::Ssa) -> Result<(), String> {
    let dominators = Dominators::of(cfg);
    let exit = cfg.ids().end - 1;
    for block in 0..exit {
        if dominators.postorder[block as usize].is_none() {
            return Err(format!("b{block} cannot be reached"));
        }
        if let [only] = cfg.successors(block)
            && only.block != exit
            && cfg.predecessors(only.block).len() == 1
            && cfg.successors(only.block).iter().all(|edge| edge.kind != EdgeKind::Exception)
        {
            return Err(format!("b{block} is not maximal"));
        }
    }

    // A phi's operand is used at the end of the block that it comes from.
    let check = |variable: BindingId, value: Value, block: BlockId, before: u32| {
        let (defined, home, is_earlier) = match value {
            Value::Undefined => return Ok(()),
            Value::Phi(place) => (Some(ssa.phis[place as usize].variable), ssa.phis[place as usize].block, true),
            Value::Definition(event) => {
                let home = cfg.blocks.partition_point(|block| block.events.end <= event) as BlockId;
                let defines = cfg.events[event as usize].action == Action::Define(variable);
                (defines.then_some(variable), home, event < before)
            }
        };
        if defined != Some(variable) {
            Err(format!("a use in b{block} sees a value of another variable"))
        } else if !dominators.dominates(home, block) || (home == block && !is_earlier) {
            Err(format!("a definition in b{home} does not dominate its use in b{block}"))
        } else {
            Ok(())
        }
    };
    for block in cfg.ids() {
        for place in cfg.blocks[block as usize].events.clone() {
            if let Action::Use(variable) = cfg.events[place as usize].action {
                check(variable, ssa.values[place as usize], block, place)?;
            }
        }
    }
    for phi in &ssa.phis {
        let operands = ssa.operands(phi);
        if !cfg.predecessors(phi.block).iter().all(|edge| operands.iter().any(|&(from, _)| from == edge.block)) {
            return Err(format!("a phi in b{} lacks an operand", phi.block));
        }
        operands.iter().try_for_each(|&(from, value)| check(phi.variable, value, from, u32::MAX))?;
    }
    Ok(())
}

/// The dominator tree, by Cooper, Harvey and Kennedy's iteration.
struct Dominators {
    postorder: Vec<Option<usize>>,
    parent: Vec<Option<BlockId>>,
}

impl Dominators {
    fn of(cfg: &Cfg) -> Dominators {
        let count = cfg.blocks.len();
        let mut tree = Dominators { postorder: vec![None; count], parent: vec![None; count] };
        let (mut order, mut seen) = (Vec::new(), vec![false; count]);
        let mut path = vec![(0, cfg.successors(0).iter())];
        seen[0] = true;
        while let Some((block, rest)) = path.last_mut() {
            if let Some(edge) = rest.find(|edge| !std::mem::replace(&mut seen[edge.block as usize], true)) {
                path.push((edge.block, cfg.successors(edge.block).iter()));
            } else {
                tree.postorder[*block as usize] = Some(order.len());
                order.push(*block);
                path.pop();
            }
        }
        tree.parent[0] = Some(0);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in order.iter().rev().skip(1) {
                let known = cfg.predecessors(block).iter().filter(|edge| tree.parent[edge.block as usize].is_some());
                let parent = known.map(|edge| edge.block).reduce(|a, b| tree.common(a, b));
                changed |= std::mem::replace(&mut tree.parent[block as usize], parent) != parent;
            }
        }
        tree
    }

    fn common(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            let lower = if self.postorder[a as usize] < self.postorder[b as usize] { &mut a } else { &mut b };
            *lower = self.parent[*lower as usize].unwrap_or(0);
        }
        a
    }

    fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        self.common(a, b) == a
    }
}
