//! The words and arrays of a legacy VTK file. An array may be binary, or one line of any length, so `Lines` will not do.

use std::io::{self, BufRead, BufReader, Read};

use crate::formats::fault::{Fault, Parsed, quote};
use crate::formats::text::{integer, number};

/// No more than this is kept of a word or a line.
const LONGEST: usize = 512;

pub(super) struct Scanner {
    input: BufReader<Box<dyn Read>>,
    /// A byte that was put back.
    ahead: Option<u8>,
    line: u32,
    pub is_binary: bool,
}

fn cut_short() -> Fault {
    Fault::new("the file ends before its counts are met; it is cut short")
}

impl Scanner {
    pub fn new(input: Box<dyn Read>) -> Scanner {
        Scanner { input: BufReader::new(input), ahead: None, line: 1, is_binary: false }
    }

    pub fn place(&self, fault: Fault) -> Fault {
        if self.is_binary { fault.within("as binary VTK") } else { fault.at(self.line) }
    }

    fn peek(&mut self) -> io::Result<Option<u8>> {
        Ok(self.ahead.or(self.input.fill_buf()?.first().copied()))
    }

    fn next_if(&mut self, wanted: impl Fn(u8) -> bool) -> io::Result<Option<u8>> {
        let byte = self.peek()?.filter(|&byte| wanted(byte));
        if byte.is_some() && self.ahead.take().is_none() {
            self.input.consume(1);
        }
        Ok(byte)
    }

    fn byte(&mut self) -> Parsed<u8> {
        self.next_if(|_| true)?.ok_or_else(cut_short)
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> Parsed<String> {
        let mut bytes = Vec::new();
        while let Some(byte) = self.next_if(&wanted)? {
            bytes.extend((bytes.len() < LONGEST).then_some(byte.to_ascii_lowercase()));
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn end_line(&mut self) -> Parsed<bool> {
        let ended = self.next_if(|byte| byte == b'\r')?.is_some() | self.next_if(|byte| byte == b'\n')?.is_some();
        self.line = self.line.saturating_add(ended.into());
        Ok(ended)
    }

    fn skip_blanks(&mut self) -> Parsed<()> {
        while self.next_if(|byte| matches!(byte, b' ' | b'\t' | 0x0c | 0x1a))?.is_some() || self.end_line()? {}
        Ok(())
    }

    /// The rest of the line, trimmed and in lower case.
    pub fn line(&mut self) -> Parsed<String> {
        self.peek()?.ok_or_else(cut_short)?;
        let line = self.take_while(|byte| !matches!(byte, b'\r' | b'\n'))?;
        self.end_line().map(|_| line.trim().to_owned())
    }

    /// The next word in lower case, which is empty at the end of the file.
    pub fn keyword(&mut self) -> Parsed<String> {
        self.skip_blanks()?;
        self.take_while(|byte| !byte.is_ascii_whitespace())
    }

    fn word(&mut self) -> Parsed<String> {
        Some(self.keyword()?).filter(|word| !word.is_empty()).ok_or_else(cut_short)
    }

    pub fn count(&mut self) -> Parsed<usize> {
        integer(&self.word()?)
    }

    /// Whether `OFFSETS` follows a list's counts. A binary list cannot begin so: its first cell would be too long.
    pub fn has_offsets(&mut self) -> Parsed<bool> {
        if !self.is_binary {
            self.skip_blanks()?;
        } else if self.peek()?.is_some() {
            self.line()?;
        }
        let next = self.peek()?;
        if self.is_binary {
            // `numbers` expects to end the line itself.
            self.ahead = Some(b'\n');
        }
        Ok(matches!(next, Some(b'O' | b'o')))
    }

    pub fn skip_paragraph(&mut self) -> Parsed<()> {
        self.line()?;
        while self.peek()?.is_some() && !self.line()?.is_empty() {}
        Ok(())
    }

    fn big_endian(&mut self, first: u8, more: usize) -> Parsed<u64> {
        (0..more).try_fold(first.into(), |bits: u64, _| Ok(bits << 8 | u64::from(self.byte()?)))
    }

    pub fn skip_strings(&mut self, count: usize) -> Parsed<()> {
        self.line()?;
        for _ in 0..count {
            if self.is_binary {
                // The top two bits of a length say how many bytes it takes.
                let first = self.byte()?;
                let length = self.big_endian(first & 0x3f, (8 >> (first >> 6)) - 1)?;
                (0..length).try_for_each(|_| self.byte().map(drop))?;
            } else {
                self.line()?;
            }
        }
        Ok(())
    }

    /// Hands `each` the numbers of the array that follows. `kind` is VTK's name for their type.
    pub fn numbers(&mut self, count: usize, kind: &str, mut each: impl FnMut(f64) -> Parsed<()>) -> Parsed<()> {
        let is_signed = !kind.starts_with("unsigned_") && !kind.starts_with("vtktypeu");
        let width = match kind.trim_start_matches("unsigned_").trim_start_matches("vtktype").trim_start_matches('u') {
            "char" | "signed_char" | "int8" => 1,
            "short" | "int16" => 2,
            "int" | "int32" | "vtkidtype" | "float" | "float32" => 4,
            "long" | "int64" | "double" | "float64" => 8,
            _ => {
                return Err(Fault::new(format!("expected a type such as `float` or `int`, but found {}", quote(kind))));
            }
        };
        if !self.is_binary {
            return (0..count).try_for_each(|_| each(number(&self.word()?)?));
        }
        self.line()?;
        let is_float = kind.contains("float") || kind == "double";
        for _ in 0..count {
            let (bits, unused) = (self.big_endian(0, width)?, 64 - 8 * width);
            each(match (is_float, width) {
                (true, 4) => f32::from_bits(bits as u32).into(),
                (true, _) => f64::from_bits(bits),
                _ if is_signed => ((bits << unused).cast_signed() >> unused) as f64,
                _ => bits as f64,
            })?;
        }
        Ok(())
    }
}
