//! The angular velocities of a frame. Smooth balls have no use for them, so spins that make no sense do not spoil a file:
//! they are left out with a note, and only a run with friction refuses it.

use super::Frame;

/// The titles of a column of a table, or of their stems, in lower case and without punctuation.
const NAMES: [&str; 3] = ["omega", "angularvelocity", "angvel"];

/// For each of these titles, the axis of the spin that it names. Three of one name are a vector, and one alone is a disk's.
pub(super) fn axes<'a>(titles: impl Iterator<Item = &'a str>) -> Vec<Option<usize>> {
    let plain = |title: &str| -> String {
        let name = title.split(['(', '[']).next().unwrap_or_default();
        name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
    };
    let names: Vec<String> = titles.map(plain).collect();
    let of_run = |run: &[String]| {
        let name = run[0].as_str();
        let component = [('x', '0'), ('y', '1'), ('z', '2')].iter().position(|&(letter, digit)| {
            name.strip_suffix(letter) == Some("w")
                || name.strip_suffix([letter, digit]).is_some_and(|stem| NAMES.contains(&stem))
        });
        match (NAMES.contains(&name), run.len()) {
            (true, 3) => vec![Some(0), Some(1), Some(2)],
            (true, 1) => vec![Some(2)],
            _ => vec![component; run.len()],
        }
    };
    names.chunk_by(|a, b| a == b).flat_map(of_run).collect()
}

impl Frame {
    pub(super) fn spin(&self, row: usize) -> [f64; 3] {
        self.spins.as_ref().map_or([0.0; 3], |spins| spins[row])
    }

    /// Disks turn about the last axis alone.
    pub(super) fn first_spin_axis(&self) -> usize {
        if self.dim == 2 { 2 } else { 0 }
    }

    pub(crate) fn has_spin(&self) -> bool {
        self.spins.iter().flatten().any(|spin| *spin != [0.0; 3])
    }

    /// Leaves the spins out, for a reason that says what to mend.
    pub(super) fn doubt_spins(&mut self, why: String) {
        if self.spin_fault.is_none() {
            self.notes.push(format!("the spins are left out: {why}"));
            (self.spins, self.spin_fault) = (None, Some(why));
        }
    }

    /// Makes them the spins of disks, whose plane has this axis for its normal and the other two, in order, for x and y.
    pub(crate) fn flatten_spins(&mut self, normal: usize) {
        let is_tilted = |spin: &[f64; 3]| (0..3).any(|axis| axis != normal && spin[axis] != 0.0);
        if let Some(row) = self.spins.iter().flatten().position(is_tilted) {
            return self
                .doubt_spins(format!("{} is a disk, and turns about an axis in its plane", self.name_ball(row)));
        }
        let sense = if normal == 1 { -1.0 } else { 1.0 };
        self.spins.iter_mut().flatten().for_each(|spin| *spin = [0.0, 0.0, sense * spin[normal]]);
    }
}
