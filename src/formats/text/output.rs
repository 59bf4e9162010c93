//! What the rows of the text formats share.

use crate::files::Rows;
use crate::formats::Frame;

impl Rows {
    /// Those of a ball's velocity, radius and mass that the frame has.
    pub fn motion_and_size(&mut self, frame: &Frame, ball: usize, components: usize) -> &mut Rows {
        if let Some(velocities) = &frame.velocities {
            self.numbers(&velocities[ball][..components]);
        }
        frame.radii.iter().chain(&frame.masses).fold(self, |row, column| row.numbers(&[column[ball]]))
    }
}

/// Numbers with a space between them.
pub fn joined(values: &[f64]) -> String {
    values.iter().map(|&value| zmij::Buffer::new().format(value).to_owned()).collect::<Vec<_>>().join(" ")
}
