//! Strongly connected components, by Tarjan's algorithm with an explicit stack.

const UNSET: u32 = u32::MAX;

/// The components of a graph. It keeps its memory from one graph to the next.
#[derive(Debug, Default)]
pub struct Components {
    /// By vertex. Components are numbered so that no edge leads to a higher number.
    pub component: Vec<u32>,
    /// The vertices, sorted by component.
    pub order: Vec<u32>,
    index: Vec<u32>,
    low: Vec<u32>,
    unassigned: Vec<u32>,
}

impl Components {
    /// Finds the components of the graph on the vertices below `count`, and returns their number.
    pub fn find<I: Iterator<Item = u32>>(&mut self, count: usize, successors: impl Fn(u32) -> I) -> u32 {
        let Components { component, order, index, low, unassigned } = self;
        order.clear();
        for table in [&mut *component, &mut *index, &mut *low] {
            table.clear();
            table.resize(count, UNSET);
        }
        let (mut visited, mut found) = (0, 0);
        let mut path: Vec<(usize, I)> = Vec::new();
        for root in 0..count {
            let mut entered = (index[root] == UNSET).then_some(root);
            loop {
                if let Some(vertex) = entered.take() {
                    (index[vertex], low[vertex]) = (visited, visited);
                    visited += 1;
                    unassigned.push(vertex as u32);
                    path.push((vertex, successors(vertex as u32)));
                }
                let Some((vertex, rest)) = path.last_mut() else { break };
                let vertex = *vertex;
                match rest.next().map(|next| next as usize) {
                    Some(next) if index[next] == UNSET => entered = Some(next),
                    Some(next) if component[next] == UNSET => low[vertex] = low[vertex].min(index[next]),
                    Some(_) => {}
                    None => {
                        path.pop();
                        if let Some(&(parent, _)) = path.last() {
                            low[parent] = low[parent].min(low[vertex]);
                        }
                        if low[vertex] == index[vertex] {
                            while let Some(member) = unassigned.pop_if(|top| index[*top as usize] >= index[vertex]) {
                                component[member as usize] = found;
                                order.push(member);
                            }
                            found += 1;
                        }
                    }
                }
            }
        }
        found
    }

    /// Whether two vertices are in one component, so that an edge between them lies on a cycle.
    pub fn joins(&self, a: u32, b: u32) -> bool {
        self.component[a as usize] == self.component[b as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_cycles_callees_first() {
        let edges: [&[u32]; 6] = [&[1], &[2, 4], &[1, 3], &[], &[5], &[4, 3]];
        let mut components = Components::default();
        assert_eq!(components.find(6, |vertex| edges[vertex as usize].iter().copied()), 4);
        assert_eq!(components.component, [3, 2, 2, 0, 1, 1]);
    }

    #[test]
    fn a_long_path_needs_no_stack() {
        let count = 1_000_000;
        assert_eq!(Components::default().find(count as usize, |vertex| [(vertex + 1) % count].into_iter()), 1);
    }
}
