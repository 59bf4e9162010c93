//! Text as a page shows them.

/// Makes any text safe inside an element or a quoted attribute.
pub(crate) fn escape(text: &str) -> String {
    let entities = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;"), ("'", "&#39;")];
    entities.iter().fold(text.to_owned(), |text, (special, entity)| text.replace(special, entity))
}
