//! Live ranges, from one backward scan.
//!
//! A read opens a range for its name. An assignment closes it, unless a jump from above the assignment lands
//! inside the range: then an earlier assignment may reach the same reads, and the two make one value. A range
//! that holds the head of a loop lasts to the loop's end, and takes in any range of the same name there.

use lli_isa::{Op, Part};

use crate::Tables;
use crate::extract::Requirements;

/// How long a value lives, and the most lines that it needs.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Range {
    pub last: u32,
    pub lines: u32,
}

/// What the scan knows of one name.
#[derive(Clone, Default)]
struct Trail {
    open: Option<Range>,
    /// Its closed ranges, the nearest last: the position and the need that start each.
    closed: Vec<(u32, usize)>,
}

/// For each need that starts a value, the value's range.
pub(super) fn find(requirements: &Requirements, tables: &Tables) -> Vec<Option<Range>> {
    let sources = jump_sources(requirements, tables);
    let mut ranges: Vec<Option<Range>> = vec![None; requirements.needs.len()];
    let mut trails = vec![Trail::default(); requirements.locals.len()];
    // Both lie below the scan, the nearest last. Loops that overlap are one.
    let mut loops: Vec<(u32, u32)> = Vec::new();
    let mut entries: Vec<(u32, u32)> = Vec::new();
    for (index, requirement) in requirements.instructions.iter().enumerate().rev() {
        let position = 2 * index as u32;
        if requirement.op == Op::Label {
            let (first, mut last) = sources[tables.join(requirements.descriptor(requirement.needs.start))];
            if last > position {
                while let Some((_, end)) = loops.pop_if(|&mut (head, _)| head <= last) {
                    last = last.max(end);
                }
                loops.push((position, last));
            }
            entries.push((position, first));
        }
        while entries.pop_if(|&mut (_, source)| source >= position).is_some() {}

        for (at, need, local) in requirements.values(requirement) {
            let trail = &mut trails[local];
            if need.part != Part::Result {
                trail.open.get_or_insert(Range { last: position, lines: 0 });
                continue;
            }
            let range = trail.open.get_or_insert(Range { last: position + 1, lines: 0 });
            let shape = tables.shape(need.shape);
            range.lines = range.lines.max(if shape == lli_isa::Shape::INTEGER { 0 } else { shape.lines() });
            if let Some(&(_, end)) = loops.get(loops.partition_point(|&(head, _)| head > range.last)) {
                range.last = range.last.max(end);
            }
            let is_entered = entries.last().is_some_and(|&(label, _)| label <= range.last);
            if is_entered && requirements.locals[local].first != index {
                continue;
            }
            while let Some((_, later)) = trail.closed.pop_if(|&mut (first, _)| first <= range.last) {
                let later = ranges[later].take().unwrap_or_default();
                *range = Range { last: range.last.max(later.last), lines: range.lines.max(later.lines) };
            }
            ranges[at] = trail.open.take();
            trail.closed.push((position + 1, at));
        }
    }
    ranges
}

/// For each label, the positions of the first and the last jump to it.
fn jump_sources(requirements: &Requirements, tables: &Tables) -> Vec<(u32, u32)> {
    let mut sources = vec![(u32::MAX, 0); requirements.labels.len()];
    for (position, jump) in (0..).step_by(2).zip(&requirements.instructions).filter(|(_, it)| it.op.jumps()) {
        let (first, last) = &mut sources[tables.join(requirements.descriptor(jump.needs.end - 1))];
        (*first, *last) = (position.min(*first), position);
    }
    sources
}
