//! Small trees picked from a stream of XML, so that a large file is never held whole.

use std::io::{self, BufRead, BufReader, Read};

use quick_xml::events::{BytesStart, Event};

use crate::formats::fault::{Fault, Parsed, quote};

const MAX_DEPTH: usize = 32;

pub(super) struct Element {
    pub name: String,
    pub line: u32,
    pub children: Vec<Element>,
    attributes: Vec<(String, String)>,
}

impl Element {
    /// An attribute. Letter case matters only if that decides between two, as it may for `d` and `D`.
    pub fn get(&self, name: &str) -> Option<&str> {
        let exact = self.attributes.iter().find(|(key, _)| key == name);
        let found = exact.or_else(|| self.attributes.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)));
        found.map(|(_, value)| value.trim())
    }

    pub fn require(&self, name: &str) -> Parsed<&str> {
        self.get(name).ok_or_else(|| self.lacks("attribute", name))
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &Element> {
        self.children.iter().filter(move |child| child.name.eq_ignore_ascii_case(name))
    }

    pub fn child(&self, name: &'static str) -> Parsed<&Element> {
        self.all(name).next().ok_or_else(|| self.lacks("element", name))
    }

    fn lacks(&self, kind: &str, name: &str) -> Fault {
        Fault::new(format!("{} lacks the {kind} {}", quote(&self.name), quote(name))).at(self.line)
    }
}

/// Counts the lines that the XML reader has consumed.
struct Counted {
    input: BufReader<Box<dyn Read>>,
    line: u32,
}

impl Read for Counted {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(out)?;
        self.consume(length);
        Ok(length)
    }
}

impl BufRead for Counted {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.input.fill_buf()
    }

    fn consume(&mut self, length: usize) {
        let ends = self.input.buffer().iter().take(length).filter(|&&byte| byte == b'\n').count();
        self.line = self.line.saturating_add(ends as u32);
        self.input.consume(length);
    }
}

enum Tag {
    Open(Element),
    Close,
}

pub(super) struct Parser {
    reader: quick_xml::Reader<Counted>,
    buffer: Vec<u8>,
    depth: usize,
}

impl Parser {
    pub fn new(input: Box<dyn Read>) -> Parser {
        let mut reader = quick_xml::Reader::from_reader(Counted { input: BufReader::new(input), line: 1 });
        reader.config_mut().expand_empty_elements = true;
        Parser { reader, buffer: Vec::new(), depth: 0 }
    }

    /// The next element with one of these names, whole, and spelled as it is here.
    pub fn next_named(&mut self, names: &[&str]) -> Parsed<Option<Element>> {
        while let Some(tag) = self.next_tag()? {
            if let Tag::Open(mut element) = tag
                && let Some(name) = names.iter().find(|name| name.eq_ignore_ascii_case(&element.name))
            {
                element.name.replace_range(.., name);
                return self.complete(element).map(Some);
            }
        }
        Ok(None)
    }

    fn complete(&mut self, mut element: Element) -> Parsed<Element> {
        while let Some(Tag::Open(child)) = self.next_tag()? {
            let child = self.complete(child)?;
            // It lists every pair that is inside a well, which their distances tell as well.
            if !element.name.eq_ignore_ascii_case("CaptureMap") {
                element.children.push(child);
            }
        }
        Ok(element)
    }

    fn next_tag(&mut self) -> Parsed<Option<Tag>> {
        loop {
            self.buffer.clear();
            let event = self.reader.read_event_into(&mut self.buffer);
            let line = self.reader.get_ref().line;
            match event.map_err(|error| malformed(error, line))? {
                Event::Start(_) if self.depth == MAX_DEPTH => return Err(malformed("it is nested too deeply", line)),
                Event::Start(tag) => {
                    self.depth += 1;
                    return element(&tag, line).map(|element| Some(Tag::Open(element)));
                }
                Event::End(_) => {
                    self.depth = self.depth.saturating_sub(1);
                    return Ok(Some(Tag::Close));
                }
                Event::Eof if self.depth > 0 => return Err(malformed("it is cut short", line)),
                Event::Eof => return Ok(None),
                _ => {}
            }
        }
    }
}

fn malformed(error: impl std::fmt::Display, line: u32) -> Fault {
    let cause: String = error.to_string().chars().filter(|c| !c.is_control()).take(200).collect();
    Fault::new(format!("the XML is malformed: {cause}")).at(line)
}

fn element(tag: &BytesStart, line: u32) -> Parsed<Element> {
    let mut attributes = Vec::new();
    for attribute in tag.attributes() {
        let attribute = attribute.map_err(|error| malformed(error, line))?;
        let value =
            attribute.normalized_value(quick_xml::XmlVersion::Implicit1_0).map_err(|error| malformed(error, line))?;
        attributes.push((attribute.key.as_ref().to_owned(), value.into_owned()));
    }
    Ok(Element { name: tag.local_name().as_ref().to_owned(), line, children: Vec::new(), attributes })
}
