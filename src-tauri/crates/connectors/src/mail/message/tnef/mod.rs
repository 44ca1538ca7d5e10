//! winmail.dat, into which Outlook packs a mail's files and text (TNEF, as in MS-OXTNEF).

mod properties;

use encoding_rs::{Encoding, WINDOWS_1252};

use self::properties::{Properties, Value, number};
use super::body::Body;
use super::file::Part;
use crate::markup::{filled, html};

pub const SIGNATURE: [u8; 4] = [0x78, 0x9f, 0x3e, 0x22];
/// The signature and a key that nothing uses.
const HEAD: usize = 6;
/// Less than this is padding, which some mailers leave at the end.
const SHORTEST_RECORD: usize = 11;
const MOST_FILES: usize = 1000;

mod record {
    pub const TEXT: u16 = 0x800c;
    pub const FILE_DATA: u16 = 0x800f;
    pub const FILE_SHORT_NAME: u16 = 0x8010;
    pub const FILE_START: u16 = 0x9002;
    pub const MAIL_PROPERTIES: u16 = 0x9003;
    pub const FILE_PROPERTIES: u16 = 0x9005;
    pub const CODE_PAGE: u16 = 0x9007;
}

mod property {
    pub const TEXT: u16 = 0x1000;
    pub const HTML: u16 = 0x1013;
    pub const DISPLAY_NAME: u16 = 0x3001;
    pub const DATA: u16 = 0x3701;
    pub const SHORT_NAME: u16 = 0x3704;
    pub const LONG_NAME: u16 = 0x3707;
    pub const MEDIA_TYPE: u16 = 0x370e;
    pub const HTML_CODE_PAGE: u16 = 0x3fde;
}

/// What can be read, and whether that is all of it.
pub fn read(bytes: &[u8]) -> (Body, bool) {
    let mut records = Records::default();
    let is_undamaged = records.read(bytes.get(HEAD..).unwrap_or_default()).is_some();
    let charset = charset(records.code_page);
    let parts: Vec<_> = records.files.iter().filter_map(|file| part(file, charset)).collect();
    let is_whole = is_undamaged && parts.len() == records.files.len();
    (Body { text: text(&records.mail, charset), parts }, is_whole)
}

/// Older records say what properties say too, so each is kept as that property, unless it is given as well.
#[derive(Default)]
struct Records<'a> {
    code_page: Option<u32>,
    mail: Properties<'a>,
    files: Vec<Properties<'a>>,
}

impl<'a> Records<'a> {
    /// Stops with `None` at the first damage.
    fn read(&mut self, mut input: &'a [u8]) -> Option<()> {
        while input.len() >= SHORTEST_RECORD {
            let _level = input.split_off(..1)?;
            // The upper half is the type of the data, which follows from the kind.
            let kind = number(&mut input)? as u16;
            let length = number(&mut input)? as usize;
            let data = input.split_off(..length)?;
            let _checksum = input.split_off(..2)?;
            self.add(kind, data)?;
        }
        input.iter().all(|byte| *byte == 0 || byte.is_ascii_whitespace()).then_some(())
    }

    fn add(&mut self, kind: u16, mut data: &'a [u8]) -> Option<()> {
        match kind {
            record::CODE_PAGE => self.code_page = number(&mut data),
            record::TEXT => self.mail.add(property::TEXT, Value::Bytes(data)),
            record::MAIL_PROPERTIES => self.mail.read(data)?,
            record::FILE_START if self.files.len() == MOST_FILES => return None,
            record::FILE_START => self.files.push(Properties::default()),
            record::FILE_SHORT_NAME => self.files.last_mut()?.add(property::SHORT_NAME, Value::Bytes(data)),
            record::FILE_DATA => self.files.last_mut()?.add(property::DATA, Value::Bytes(data)),
            record::FILE_PROPERTIES => self.files.last_mut()?.read(data)?,
            _ => {}
        }
        Some(())
    }
}

fn part(file: &Properties, charset: &'static Encoding) -> Option<Part> {
    let names = [property::LONG_NAME, property::SHORT_NAME, property::DISPLAY_NAME];
    Some(Part {
        name: names.into_iter().find_map(|name| file.text(name, charset)),
        media_type: file.text(property::MEDIA_TYPE, charset).map(|known| known.to_lowercase()),
        is_attachment: true,
        bytes: file.bytes(property::DATA)?.to_vec(),
    })
}

fn text(mail: &Properties, mail_charset: &'static Encoding) -> Option<String> {
    let text = mail.text(property::TEXT, mail_charset).or_else(|| {
        let code_page = mail.bytes(property::HTML_CODE_PAGE).and_then(|mut bytes| number(&mut bytes));
        let html_charset = if code_page.is_some() { charset(code_page) } else { mail_charset };
        filled(&html::text_with_links(&mail.text(property::HTML, html_charset)?))
    })?;
    Some(text.replace("\r\n", "\n"))
}

fn charset(code_page: Option<u32>) -> &'static Encoding {
    let label = match code_page.unwrap_or_default() {
        932 => "shift_jis".to_owned(),
        936 | 54936 => "gb18030".to_owned(),
        950 => "big5".to_owned(),
        20866 => "koi8-r".to_owned(),
        page @ 28591..=28606 => format!("iso-8859-{}", page - 28590),
        50220..=50222 => "iso-2022-jp".to_owned(),
        51932 => "euc-jp".to_owned(),
        65001 => "utf-8".to_owned(),
        page => format!("windows-{page}"),
    };
    Encoding::for_label(label.as_bytes()).unwrap_or(WINDOWS_1252)
}
