//! Selectors: how the program table picks values out of a run. `docs/programs.md` lists the usual ones.

use super::list::{List, Text};
use serde::de::{Deserialize, Deserializer, Error};

/// All that these pick, one after the other.
pub type Selectors = List<Choices>;

/// `a|b`: the first of them that picks anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Choices(pub List<Selector>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Selector {
    /// Counted from 1, after the subcommands. 0 is the last subcommand.
    Operand(usize),
    OperandsFrom(usize),
    LastOperand,
    AllButLast,
    /// The words after `--`.
    AfterDashes,
    OptionValues(Text),
    /// The rest of each operand that starts so.
    AfterPrefix(Text),
    Stdin,
    EnvironmentValue(Text),
    DotenvValue(Text),
    Literal(Text),
    UnknownText,
    Within(Extract, Choices),
}

/// A part of what another selector picks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extract {
    /// The file in `--data @file`.
    AttachedFile,
    UrlFileName,
    /// The files of FTP `put` commands.
    FtpUploads,
    /// What follows `model=`.
    ModelSetting,
}

const EXTRACTS: [(&str, Extract); 4] = [
    ("@", Extract::AttachedFile),
    ("name:", Extract::UrlFileName),
    ("put:", Extract::FtpUploads),
    ("model:", Extract::ModelSetting),
];

impl Selector {
    fn parse(text: &'static str) -> Option<Self> {
        let is_name = |name: &&str| {
            !name.is_empty()
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        let name_after = |prefix| text.strip_prefix(prefix).filter(is_name).map(Text);
        for (prefix, extract) in EXTRACTS {
            if let Some(inner) = text.strip_prefix(prefix) {
                return Some(Self::Within(
                    extract,
                    Choices(List::from_iter([Self::parse(inner)?])),
                ));
            }
        }
        Some(match text {
            "last" => Self::LastOperand,
            "but-last" => Self::AllButLast,
            "--" => Self::AfterDashes,
            "stdin" => Self::Stdin,
            "=?" => Self::UnknownText,
            _ if text.starts_with('=') => Self::Literal(Text(&text[1..])),
            _ if text.starts_with('-') => Self::OptionValues(Text(text)),
            _ if text.starts_with('$') => Self::EnvironmentValue(name_after("$")?),
            _ if text.starts_with("dotenv:") => Self::DotenvValue(name_after("dotenv:")?),
            _ if text.ends_with('=') => Self::AfterPrefix(Text(text)),
            _ if text.ends_with("..") => Self::OperandsFrom(text.strip_suffix("..")?.parse().ok()?),
            _ => Self::Operand(text.parse().ok()?),
        })
    }

    /// The option whose value it needs.
    pub fn option(&self) -> Option<Text> {
        match *self {
            Self::OptionValues(name) => Some(name),
            Self::Within(_, inner) => inner.0.first()?.option(),
            _ => None,
        }
    }
}

impl<'de> Deserialize<'de> for Choices {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let parse = |text| {
            let fault = || format!("`{text}` is no selector; docs/programs.md lists them");
            Selector::parse(text).ok_or_else(|| D::Error::custom(fault()))
        };
        Text::deserialize(source)?.0.split('|').map(parse).collect::<Result<_, _>>().map(Self)
    }
}
