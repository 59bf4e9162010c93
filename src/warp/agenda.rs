//! Which of a worker's processes is furthest behind: a tournament tree, so that no step looks at them all.

pub(super) struct Agenda {
    /// Time and index. Node `n` is the earlier of nodes `2n` and `2n + 1`; the leaves are the second half.
    nodes: Vec<(f64, usize)>,
}

impl Agenda {
    /// An agenda on which nothing is due.
    pub fn new(count: usize) -> Agenda {
        Agenda { nodes: vec![(f64::INFINITY, 0); 2 * count.next_power_of_two()] }
    }

    pub fn set(&mut self, index: usize, time: f64) {
        let mut node = self.nodes.len() / 2 + index;
        self.nodes[node] = (time, index);
        while node > 1 {
            node /= 2;
            let (left, right) = (self.nodes[2 * node], self.nodes[2 * node + 1]);
            self.nodes[node] = if right.0 < left.0 { right } else { left };
        }
    }

    /// The least time, and whose it is.
    pub fn first(&self) -> (f64, usize) {
        self.nodes[1]
    }
}
