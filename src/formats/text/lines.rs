//! Numbered lines from a stream, however they end, and the words on them.

use std::io::{BufRead, BufReader, Read};

use super::number::integer;
use crate::formats::fault::{Fault, Parsed, quote};
use crate::formats::source::Source;
use crate::formats::{Frame, check};

/// The most bytes on a line.
const MAX_LINE: usize = 1 << 20;
/// The most lines of title above the content.
pub const MAX_TITLE: usize = 100;

pub type Fields<'a> = smallvec::SmallVec<[&'a str; 24]>;

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub text: &'a str,
    /// Counted from 1.
    pub number: u32,
}

impl Line<'_> {
    /// A fault that says what should have been on this line.
    pub fn expected(self, what: &str) -> Fault {
        Fault::new(format!("expected {what}, but found {}", quote(self.text))).at(self.number)
    }
}

/// A place between two lines, from which reading can go on.
#[derive(Clone, Copy, Default)]
pub struct Bookmark {
    offset: u64,
    number: u32,
    after_return: bool,
}

pub struct Lines {
    input: BufReader<Box<dyn Read>>,
    text: String,
    number: u32,
    /// The last line ended in CR, so an LF that follows belongs to it.
    after_return: bool,
    put_back: bool,
    /// The bytes read.
    offset: u64,
    /// Before the last line.
    last: Bookmark,
}

impl Lines {
    pub fn new(input: Box<dyn Read>) -> Lines {
        let input = BufReader::with_capacity(1 << 16, input);
        Lines {
            input,
            text: String::new(),
            number: 0,
            after_return: false,
            put_back: false,
            offset: 0,
            last: Bookmark::default(),
        }
    }

    pub(in crate::formats) fn from(
        source: &Source,
        Bookmark { offset, number, after_return }: Bookmark,
    ) -> Parsed<Lines> {
        Ok(Lines { offset, number, after_return, ..Lines::new(source.text_from(offset)?) })
    }

    /// Before the next line.
    pub fn bookmark(&self) -> Bookmark {
        let Lines { offset, number, after_return, .. } = *self;
        if self.put_back { self.last } else { Bookmark { offset, number, after_return } }
    }

    fn consume(&mut self, bytes: usize) {
        self.input.consume(bytes);
        self.offset += bytes as u64;
    }

    /// The next line, even if it is blank.
    pub fn raw(&mut self) -> Parsed<Option<Line<'_>>> {
        Ok(self.advance()?.then(|| self.current()))
    }

    /// The next line that is neither blank nor a comment.
    pub fn content(&mut self) -> Parsed<Option<Line<'_>>> {
        while self.advance()? {
            if !is_filler(&self.text) {
                return Ok(Some(self.current()));
            }
        }
        Ok(None)
    }

    /// The next line of content, which must exist.
    pub fn require(&mut self, what: &str) -> Parsed<Line<'_>> {
        let last = self.number;
        self.content()?.ok_or_else(|| Fault::cut_short(format!("the file ends before {what}")).at(last))
    }

    /// Passes over the lines before the one with this number.
    pub fn skip_to(&mut self, number: u32) -> Parsed<()> {
        while self.number < number.saturating_sub(1) && self.advance()? {}
        Ok(())
    }

    /// Makes the last line the next one too.
    pub fn put_back(&mut self) {
        self.put_back = true;
    }

    /// At the top of a file, passes over whatever stands above the first line that `begins` the content.
    pub fn skip_title(&mut self, begins: impl Fn(&str) -> bool, what: &str) -> Parsed<()> {
        if self.number > 0 {
            return Ok(());
        }
        let mut fault = None;
        for _ in 0..MAX_TITLE {
            let Some(line) = self.content()? else { break };
            if begins(line.text) {
                self.put_back();
                return Ok(());
            }
            fault.get_or_insert_with(|| line.expected(what));
        }
        fault.map_or(Ok(()), Err)
    }

    /// The line that opens a frame with its number of balls, or `None` at the end of the file.
    pub fn count(&mut self) -> Parsed<Option<usize>> {
        self.skip_title(|text| as_count(text).is_some(), "the number of balls, alone on a line")?;
        let Some(line) = self.content()? else { return Ok(None) };
        let count = as_count(line.text)
            .ok_or_else(|| line.expected("the end of the file or a new frame (is the count of balls too small?)"))?;
        check::count(count).map(Some).map_err(|fault| fault.at(line.number))
    }

    /// Hands `each` the next `count` lines of content.
    pub fn rows(&mut self, count: usize, mut each: impl FnMut(Line) -> Parsed<()>) -> Parsed<()> {
        for found in 0..count {
            let Some(line) = self.content()? else {
                let message =
                    format!("the file ends after {found} of {count} balls; it is cut short, or its count is wrong");
                return Err(Fault::cut_short(message).at(self.number));
            };
            each(line).map_err(|fault| fault.at(line.number))?;
        }
        Ok(())
    }

    /// Passes over the balls of a frame that is not wanted, and gives an empty one in its place.
    pub fn skip_rows(&mut self, count: usize) -> Parsed<Option<Frame>> {
        self.rows(count, |_| Ok(())).map(|()| Some(Frame::default()))
    }

    fn current(&self) -> Line<'_> {
        Line { text: &self.text, number: self.number }
    }

    fn advance(&mut self) -> Parsed<bool> {
        if std::mem::take(&mut self.put_back) {
            return Ok(true);
        }
        self.last = self.bookmark();
        if std::mem::take(&mut self.after_return) && self.input.fill_buf()?.first() == Some(&b'\n') {
            self.consume(1);
        }
        if self.input.fill_buf()?.is_empty() {
            return Ok(false);
        }
        self.number = self.number.saturating_add(1);
        let mut bytes = std::mem::take(&mut self.text).into_bytes();
        bytes.clear();
        self.read_to_line_end(&mut bytes)?;
        // Titles and labels in a legacy encoding are no reason to refuse the numbers.
        self.text = String::from_utf8(bytes).unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into_owned());
        if !self.text.is_ascii() {
            self.text = self.text.replace('\u{a0}', " ");
        }
        Ok(true)
    }

    fn read_to_line_end(&mut self, bytes: &mut Vec<u8>) -> Parsed<()> {
        while bytes.len() <= MAX_LINE {
            let block = self.input.fill_buf()?;
            let end = memchr::memchr2(b'\n', b'\r', block);
            let length = end.unwrap_or(block.len());
            bytes.extend_from_slice(&block[..length]);
            self.after_return = block.get(length) == Some(&b'\r');
            self.consume(length + usize::from(end.is_some()));
            if end.is_some() || length == 0 {
                return Ok(());
            }
        }
        Err(Fault::new("the line is longer than 1 MiB; is this the right file?").at(self.number))
    }
}

/// Whether a line is blank, a row of empty cells, a comment or a Markdown fence.
pub fn is_filler(text: &str) -> bool {
    let rest = text.trim_start_matches(|c: char| c.is_whitespace() || matches!(c, ',' | ';' | '"' | '\x1a'));
    rest.is_empty() || (rest.starts_with('#') && !is_spreadsheet_error(rest)) || rest.starts_with("```")
}

/// A failed formula in the first cell must not turn its row into a comment, and so lose a ball.
fn is_spreadsheet_error(text: &str) -> bool {
    let cell = text.split([',', ';', '\t', '"', ' ']).next().unwrap_or_default();
    let is_shouted = cell.len() > 2 && cell.ends_with(['!', '?']) && !cell.contains(char::is_lowercase);
    let is_alone = ["#N/A", "#VALUE!", "#REF!", "#NAME?", "#NUM!"].contains(&text.trim_end());
    is_alone || ((is_shouted || cell == "#N/A") && text.contains(|c: char| c.is_ascii_digit()))
}

/// The fields of a line, between blanks or semicolons and up to a comment.
///
/// A comma inside a field is a decimal mark, unless nothing else separates the line.
pub fn words(text: &str) -> Fields<'_> {
    let mut fields = Fields::new();
    let mut start = 0;
    while start < text.len() && text.as_bytes()[start] != b'#' {
        let rest = &text[start..];
        let length = memchr::memchr3(b' ', b'\t', b';', rest.as_bytes()).unwrap_or(rest.len());
        let field = rest[..length].trim_end_matches(',');
        if !field.is_empty() {
            fields.push(field);
        }
        start += length + 1;
    }
    match fields[..] {
        [only] if only.matches(',').count() > 1 => only.split(',').collect(),
        _ => fields,
    }
}

/// The whole number that stands alone on a line. Smallenburg's viewer marks it with `&`.
pub fn as_count(text: &str) -> Option<u64> {
    match words(text.trim_start().trim_start_matches('&'))[..] {
        [only] if !only.contains(',') => integer(only).ok(),
        _ => None,
    }
}
