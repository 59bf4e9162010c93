//! What the text formats share: lines, numbers, tables of balls, and settings kept in comments.

mod lines;
mod number;
mod output;
mod settings;
mod table;

pub(super) use crate::files::write_rows;
pub(super) use lines::{Bookmark, Fields, Line, Lines, MAX_TITLE, as_count, is_filler, words};
pub(super) use number::{Digits, integer, is_infinity, mass, number};
pub(super) use output::joined;
pub(super) use settings::Settings;
pub(super) use table::{Column, Table};
