//! Which balls are in which cell, as linked lists.

/// Links and homes are stored plus one, so that 0 is none and a fine grid's memory is not touched until it is used.
#[derive(Default)]
pub struct Bins {
    heads: Vec<u32>,
    next: Vec<u32>,
    homes: Vec<u32>,
}

impl Bins {
    pub fn new(cells: usize, balls: usize) -> Bins {
        Bins { heads: vec![0; cells], next: vec![0; balls], homes: vec![0; balls] }
    }

    pub fn add_cell(&mut self) {
        self.heads.push(0);
    }

    pub fn home(&self, ball: u32) -> Option<usize> {
        (self.homes[ball as usize] as usize).checked_sub(1)
    }

    #[inline(always)]
    pub fn members(&self, cell: usize) -> impl Iterator<Item = u32> {
        std::iter::successors(self.heads[cell].checked_sub(1), |&ball| self.next[ball as usize].checked_sub(1))
    }

    /// True if the ball was in another cell.
    pub fn put(&mut self, ball: u32, cell: usize) -> bool {
        let old = self.home(ball);
        if old == Some(cell) {
            return false;
        }
        if let Some(old) = old {
            let before = self.members(old).take_while(|&member| member != ball).last();
            let after = self.next[ball as usize];
            match before {
                Some(before) => self.next[before as usize] = after,
                None => self.heads[old] = after,
            }
        }
        self.next[ball as usize] = std::mem::replace(&mut self.heads[cell], ball + 1);
        self.homes[ball as usize] = cell as u32 + 1;
        old.is_some()
    }

    /// Empties a cell, whose balls must then be put somewhere.
    pub fn take(&mut self, cell: usize) -> Vec<u32> {
        let members: Vec<u32> = self.members(cell).collect();
        members.iter().for_each(|&ball| self.homes[ball as usize] = 0);
        self.heads[cell] = 0;
        members
    }
}
