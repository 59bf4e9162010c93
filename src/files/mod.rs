//! Outputs as files, whatever is in them: who may write one, and how it gets to its place.

mod claim;
mod lock;
pub mod paths;
mod place;
mod rows;

pub use claim::{Claim, Claims, Existing, Fingerprint, exit};
pub use lock::Lock;
pub use place::{Staged, buffered, is_stream, open_stream, replace, sync_name};
pub use rows::{Rows, csv_text, in_blocks, write_rows};
