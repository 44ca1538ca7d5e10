//! Gives each file both a name with an extension and a type, since rules and folders go by either.

const PDF: &str = "application/pdf";
/// Illustrator's drawings are PDF inside.
const PDF_EXTENSIONS: [&str; 3] = ["pdf", "ai", "ait"];
/// For the types that have several extensions, none of them their own name.
const USUAL_EXTENSIONS: [(&str, &str); 13] = [
    ("application/gzip", "gz"),
    ("application/msword", "doc"),
    ("application/pkcs7-mime", "p7m"),
    ("application/vnd.ms-excel", "xls"),
    ("application/vnd.ms-powerpoint", "ppt"),
    ("application/x-pkcs7-mime", "p7m"),
    ("audio/mpeg", "mp3"),
    ("image/jpeg", "jpg"),
    ("message/global", "eml"),
    ("message/rfc822", "eml"),
    ("text/calendar", "ics"),
    ("text/plain", "txt"),
    ("video/quicktime", "mov"),
];

/// A file as its sender described it.
#[derive(Default)]
pub struct Part {
    pub name: Option<String>,
    pub media_type: Option<String>,
    /// It is marked as an attachment, and not as something to show.
    pub is_attachment: bool,
    pub bytes: Vec<u8>,
}

pub struct File {
    pub name: String,
    pub media_type: Option<String>,
    pub bytes: Vec<u8>,
}

impl Part {
    pub fn into_file(self) -> File {
        let media_type = self.true_type();
        let missing =
            media_type.as_deref().filter(|known| self.lacks_extension(known)).and_then(extension_of);
        let name = self.name.unwrap_or_else(|| "attachment".to_owned());
        let stem = name.trim_end_matches('.');
        let name = match missing {
            Some(extension) => format!("{stem}.{extension}"),
            None if stem.is_empty() => name,
            None => stem.to_owned(),
        };
        File { name, media_type, bytes: self.bytes }
    }

    /// In lower case. The "2026" of "Invoice 1.2.2026" is none.
    pub fn extension(&self) -> Option<String> {
        let (_, last) = self.name.as_ref()?.trim_end_matches('.').rsplit_once('.')?;
        let is_word = last.bytes().all(|byte| byte.is_ascii_alphanumeric());
        (is_word && last.bytes().any(|byte| byte.is_ascii_alphabetic())).then(|| last.to_ascii_lowercase())
    }

    /// The declared type if it says something, or else that of the extension, or else that of the first bytes.
    fn true_type(&self) -> Option<String> {
        let declared = self.media_type.as_deref().map(usual_spelling);
        let extension = self.extension();
        let by_name = extension.as_deref().and_then(|extension| mime_guess::from_ext(extension).first_raw());
        let found = match (declared.filter(|declared| says_something(declared)), by_name) {
            (_, Some(PDF)) if self.holds_pdf() => Some(PDF),
            (Some(declared), _) => Some(declared),
            (None, Some(by_name)) if says_something(by_name) => Some(by_name),
            (None, _) => infer::get(&self.bytes).map(|kind| kind.mime_type()),
        };
        found.or(declared).map(str::to_owned)
    }

    fn holds_pdf(&self) -> bool {
        self.bytes.starts_with(b"%PDF-")
    }

    fn lacks_extension(&self, media_type: &str) -> bool {
        match (&self.name, self.extension()) {
            (None, _) => true,
            // Mailers call any text plain, a Makefile too.
            (Some(_), None) if media_type == "text/plain" => false,
            (Some(name), None) => !is_archive_volume(name),
            // Many formats are ZIP or XML inside, so only a PDF is sure enough to overrule "Bill from Shop.com".
            (Some(_), Some(extension)) => {
                !PDF_EXTENSIONS.contains(&extension.as_str()) && media_type == PDF && self.holds_pdf()
            }
        }
    }
}

/// Such as "backup.7z.001", which opens only under that name.
fn is_archive_volume(name: &str) -> bool {
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit()).to_ascii_lowercase();
    [".7z.", ".gz.", ".rar.", ".tar.", ".zip."].iter().any(|ending| stem.ends_with(ending))
}

fn usual_spelling(media_type: &str) -> &str {
    match media_type {
        "application/x-pdf" | "application/acrobat" | "application/vnd.pdf" | "image/pdf" | "text/pdf" => PDF,
        "image/jpg" | "image/pjpeg" => "image/jpeg",
        other => other,
    }
}

fn says_something(media_type: &str) -> bool {
    let endings = ["stream", "download", "/unknown", "/binary"];
    !endings.iter().any(|ending| media_type.ends_with(ending))
}

fn extension_of(media_type: &str) -> Option<&'static str> {
    if let Some((_, usual)) = USUAL_EXTENSIONS.iter().find(|(known, _)| *known == media_type) {
        return Some(usual);
    }
    let all = mime_guess::get_mime_extensions_str(media_type).filter(|_| says_something(media_type))?;
    let subtype = media_type.rsplit('/').next()?;
    all.iter().find(|extension| **extension == subtype).or(all.first()).copied()
}
