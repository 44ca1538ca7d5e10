//! Opens the files that hold other files: attached mail, signed data and winmail.dat.

use mail_parser::{Message, MimeHeaders};

use super::body::{self, Body};
use super::file::{File, Part};
use super::large_file::LargeFile;
use super::{LARGEST, mime, signed, tnef};

const DEEPEST: usize = 10;
const MOST_INNER_FILES: usize = 1000;
const MOST_OPENED_BYTES: usize = 2 * LARGEST;

/// A wrapper that is damaged, encrypted or past a limit is listed like any other file.
pub fn text_and_files(message: &Message, large_file: Option<LargeFile>) -> (Option<String>, Vec<File>) {
    let mut body = body::read(message);
    if let Some(file) = large_file {
        file.put_back(&mut body);
    }
    let mut unpacker = Unpacker { files: Vec::new(), inner_files: 0, opened_bytes: 0 };
    let text = unpacker.add(body, 0);
    (text, unpacker.files)
}

#[derive(Clone, Copy)]
enum Wrapper {
    Mail,
    Signed,
    Tnef,
}

struct Opened {
    wrapper: Wrapper,
    body: Body,
    /// The wrapper is a file in its own right, or holds more than was read.
    stays_listed: bool,
}

struct Unpacker {
    files: Vec<File>,
    inner_files: usize,
    opened_bytes: usize,
}

impl Unpacker {
    /// Lists the files of a body, and gives its text.
    fn add(&mut self, Body { mut text, parts }: Body, depth: usize) -> Option<String> {
        for part in parts {
            let Some(Opened { wrapper, body, stays_listed }) = self.open(&part, depth) else {
                self.files.push(part.into_file());
                continue;
            };
            self.files.extend(stays_listed.then(|| part.into_file()));
            text = match (wrapper, text, self.add(body, depth + 1)) {
                // What stands beside a signed text is a mailing list's footer.
                (Wrapper::Signed, Some(beside), Some(signed)) => Some(format!("{signed}\n{beside}")),
                (Wrapper::Signed | Wrapper::Tnef, None, inner) => inner,
                // An attached mail's words are somebody else's.
                (_, text, _) => text,
            };
        }
        text
    }

    fn open(&mut self, part: &Part, depth: usize) -> Option<Opened> {
        let wrapper = wrapper(part)?;
        if depth >= DEEPEST || self.opened_bytes + part.bytes.len() > MOST_OPENED_BYTES {
            return None;
        }
        self.opened_bytes += part.bytes.len();
        let (body, stays_listed) = match wrapper {
            Wrapper::Mail => (read_mail(&part.bytes)?, part.name.is_some() || part.is_attachment),
            Wrapper::Signed => read_signed(part)?,
            Wrapper::Tnef => {
                let (body, is_whole) = tnef::read(&part.bytes);
                let stays_listed = !is_whole || body.parts.is_empty();
                (body, stays_listed)
            }
        };
        self.inner_files =
            Some(self.inner_files + body.parts.len()).filter(|all| *all <= MOST_INNER_FILES)?;
        Some(Opened { wrapper, body, stays_listed })
    }
}

fn wrapper(part: &Part) -> Option<Wrapper> {
    match (part.media_type.as_deref().unwrap_or_default(), part.extension().as_deref()) {
        _ if part.bytes.starts_with(&tnef::SIGNATURE) => Some(Wrapper::Tnef),
        ("application/pkcs7-mime" | "application/x-pkcs7-mime", _) | (_, Some("p7m")) => {
            Some(Wrapper::Signed)
        }
        ("message/rfc822" | "message/global", _) | (_, Some("eml")) => Some(Wrapper::Mail),
        _ => None,
    }
}

fn read_mail(raw: &[u8]) -> Option<Body> {
    mime::parse(&mime::repaired(raw)).ok().map(|message| body::read(&message))
}

/// Also says whether the wrapper stays listed: a signed document, such as bill.pdf.p7m, is kept for its signature.
fn read_signed(part: &Part) -> Option<(Body, bool)> {
    let bytes = signed::content(&part.bytes)?;
    let name = part.name.as_deref().filter(|name| !name.eq_ignore_ascii_case("smime.p7m"));
    if mime::parse_head(&bytes).parts.first().is_some_and(|root| root.content_type().is_some()) {
        let body = read_mail(&bytes).filter(|body| body.text.is_some() || !body.parts.is_empty())?;
        return Some((body, name.is_some()));
    }
    if let (None, Ok(text)) = (name, str::from_utf8(&bytes)) {
        return Some((Body { text: Some(text.trim().replace("\r\n", "\n")), parts: Vec::new() }, true));
    }
    let name = name.map(|name| name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_owned());
    Some((Body { text: None, parts: vec![Part { name, bytes, ..Part::default() }] }, true))
}
