//! What a file's name says about its content.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use self::Format::*;

/// A family of files that are read in the same way.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Format {
    Markdown,
    /// Plain text, source code and configuration.
    Text,
    Image,
    /// Rows of text with any common separator, tabs included.
    Csv,
    Html,
    Notebook,
    /// Internet mail and Outlook's messages.
    Mail,
    Pdf,
    Rtf,
    Epub,
    /// Word and OpenDocument text.
    Word,
    /// PowerPoint and OpenDocument presentations.
    Slides,
    /// Excel and OpenDocument spreadsheets.
    Workbook,
}

impl Format {
    /// The format that a name's ending stands for, in any letter case.
    pub fn of(file_name: &str) -> Option<Format> {
        look_up(file_name).map(|(format, _)| format)
    }

    /// The format that a MIME type stands for, in any letter case.
    pub fn of_mime_type(mime_type: &str) -> Option<Format> {
        KINDS.iter().find(|kind| kind.2.eq_ignore_ascii_case(mime_type)).map(|kind| kind.1)
    }

    /// Whether the file is read as Markdown made from it, rather than as it is.
    pub fn is_converted(self) -> bool {
        !matches!(self, Self::Markdown | Self::Text | Self::Image)
    }
}

/// The MIME type of the file itself, by its name's ending.
pub fn mime_type(file_name: &str) -> Option<&'static str> {
    look_up(file_name).map(|(_, mime_type)| mime_type)
}

fn look_up(file_name: &str) -> Option<(Format, &'static str)> {
    static BY_ENDING: LazyLock<HashMap<&str, (Format, &str)>> = LazyLock::new(|| {
        let rows = KINDS.iter().flat_map(|&(endings, format, mime_type)| {
            endings.split(' ').map(move |ending| (ending, (format, mime_type)))
        });
        rows.collect()
    });
    BY_ENDING.get(&*file_name.rsplit_once('.')?.1.to_ascii_lowercase()).copied()
}

// General MIME tables get source code wrong: to them `.ts` is video and `.rs` is XML.
const KINDS: &[(&str, Format, &str)] = &[
    ("md markdown mdown mkd mdx qmd rmd", Markdown, "text/markdown"),
    ("txt text log srt ini cfg conf properties", Text, "text/plain"),
    ("rst", Text, "text/x-rst"),
    ("adoc asciidoc", Text, "text/asciidoc"),
    ("org", Text, "text/org"),
    ("tex", Text, "text/x-tex"),
    ("bib", Text, "text/x-bibtex"),
    ("vtt", Text, "text/vtt"),
    ("ics", Text, "text/calendar"),
    ("vcf", Text, "text/vcard"),
    ("diff patch", Text, "text/x-diff"),
    ("json jsonc", Text, "application/json"),
    ("jsonl ndjson", Text, "application/x-ndjson"),
    ("yaml yml", Text, "application/yaml"),
    ("toml", Text, "application/toml"),
    ("xml xsd xsl", Text, "application/xml"),
    ("sql", Text, "application/sql"),
    ("css", Text, "text/css"),
    ("scss", Text, "text/x-scss"),
    ("js mjs cjs jsx", Text, "text/javascript"),
    ("ts mts cts tsx", Text, "text/typescript"),
    ("rs", Text, "text/x-rust"),
    ("py pyi", Text, "text/x-python"),
    ("go", Text, "text/x-go"),
    ("c h", Text, "text/x-c"),
    ("cpp cc cxx hpp hh hxx", Text, "text/x-c++"),
    ("cs", Text, "text/x-csharp"),
    ("java", Text, "text/x-java"),
    ("kt kts", Text, "text/x-kotlin"),
    ("scala", Text, "text/x-scala"),
    ("swift", Text, "text/x-swift"),
    ("dart", Text, "text/x-dart"),
    ("rb", Text, "text/x-ruby"),
    ("php", Text, "text/x-php"),
    ("pl pm", Text, "text/x-perl"),
    ("lua", Text, "text/x-lua"),
    ("r", Text, "text/x-r"),
    ("hs", Text, "text/x-haskell"),
    ("ex exs", Text, "text/x-elixir"),
    ("sh bash zsh", Text, "text/x-shellscript"),
    ("ps1", Text, "text/x-powershell"),
    ("png", Image, "image/png"),
    ("jpg jpeg", Image, "image/jpeg"),
    ("gif", Image, "image/gif"),
    ("webp", Image, "image/webp"),
    ("avif", Image, "image/avif"),
    ("heic", Image, "image/heic"),
    ("bmp", Image, "image/bmp"),
    ("tif tiff", Image, "image/tiff"),
    ("svg", Image, "image/svg+xml"),
    ("csv", Csv, "text/csv"),
    ("tsv", Csv, "text/tab-separated-values"),
    ("html htm", Html, "text/html"),
    ("xhtml", Html, "application/xhtml+xml"),
    ("ipynb", Notebook, "application/x-ipynb+json"),
    ("eml", Mail, "message/rfc822"),
    ("mht mhtml", Mail, "multipart/related"),
    ("msg", Mail, "application/vnd.ms-outlook"),
    ("pdf", Pdf, "application/pdf"),
    ("rtf", Rtf, "application/rtf"),
    ("epub", Epub, "application/epub+zip"),
    ("doc", Word, "application/msword"),
    ("docx", Word, "application/vnd.openxmlformats-officedocument.wordprocessingml.document"),
    ("dotx", Word, "application/vnd.openxmlformats-officedocument.wordprocessingml.template"),
    ("docm", Word, "application/vnd.ms-word.document.macroEnabled.12"),
    ("odt", Word, "application/vnd.oasis.opendocument.text"),
    ("ott", Word, "application/vnd.oasis.opendocument.text-template"),
    ("ppt pps", Slides, "application/vnd.ms-powerpoint"),
    ("pptx", Slides, "application/vnd.openxmlformats-officedocument.presentationml.presentation"),
    ("ppsx", Slides, "application/vnd.openxmlformats-officedocument.presentationml.slideshow"),
    ("potx", Slides, "application/vnd.openxmlformats-officedocument.presentationml.template"),
    ("pptm", Slides, "application/vnd.ms-powerpoint.presentation.macroEnabled.12"),
    ("odp", Slides, "application/vnd.oasis.opendocument.presentation"),
    ("xls", Workbook, "application/vnd.ms-excel"),
    ("xlsx", Workbook, "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    ("xltx", Workbook, "application/vnd.openxmlformats-officedocument.spreadsheetml.template"),
    ("xlsm", Workbook, "application/vnd.ms-excel.sheet.macroEnabled.12"),
    ("xlsb", Workbook, "application/vnd.ms-excel.sheet.binary.macroEnabled.12"),
    ("ods", Workbook, "application/vnd.oasis.opendocument.spreadsheet"),
];
