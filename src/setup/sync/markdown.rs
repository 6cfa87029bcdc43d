//! The sections of a Markdown document, which of them are sealed, and what it includes.

const SEALS: [&str; 4] = ["[sealed]", "[봉인]", "[봉인(sealed)]", "[봉인 (sealed)]"];

pub struct HeadedText {
    level: usize,
    /// As it is compared: see [`plain`].
    title: String,
    /// Sealed itself, inside a sealed section, or holding something sealed.
    pub is_sealed: bool,
}

/// The numbered lines outside fenced code.
pub fn prose(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut fence: Option<&str> = None;
    (1..).zip(text.lines().map(str::trim)).filter(move |(_, line)| {
        let sign = line.chars().next().filter(|sign| matches!(sign, '`' | '~'));
        let rest = sign.map_or(*line, |sign| line.trim_start_matches(sign));
        let run = &line[..line.len() - rest.len()];
        match fence {
            None if run.len() >= 3 && !rest.contains('`') => fence = Some(run),
            None => return true,
            Some(opening) if run.starts_with(opening) && rest.is_empty() => fence = None,
            Some(_) => {}
        }
        false
    })
}

pub fn is_file_name(name: &str) -> bool {
    name.to_lowercase().ends_with(".md")
}

/// The name in a line `@name.md`, unless that is indented as code.
pub fn included(line: &str) -> Option<&str> {
    let name = line.trim().strip_prefix('@')?;
    let is_code = line.starts_with("    ") || line.starts_with('\t');
    (!is_code && is_file_name(name) && !name.contains(char::is_whitespace)).then_some(name)
}

/// The words of the first heading below any front matter.
pub fn title(text: &str) -> Option<&str> {
    let below = text.strip_prefix("---").and_then(|rest| rest.split_once("\n---"));
    let text = below.map_or(text, |(_, body)| body);
    let mut headings = prose(text).filter(|(_, line)| line.starts_with('#'));
    headings.find_map(|(_, line)| Some(line.trim_start_matches('#').strip_prefix(' ')?.trim()))
}

/// A line without what makes it a list item, a quotation or emphatic.
pub fn undecorated(line: &str) -> &str {
    line.trim_start_matches(|c: char| c.is_ascii_digit() || "-*+>_`.) \t".contains(c))
}

pub fn sections(text: &str) -> Vec<HeadedText> {
    let mut sections: Vec<HeadedText> = Vec::new();
    // The sections that the line is in, each with whether its heading seals all below it.
    let mut open: Vec<(usize, bool)> = Vec::new();
    for (_, line) in prose(text) {
        let line = line.to_lowercase();
        let title = line.trim_start_matches('#');
        let level = line.len() - title.len();
        let is_sealed = if level > 0 && title.starts_with([' ', '\t']) {
            open.retain(|&(at, _)| sections[at].level < level);
            let seals = SEALS.iter().any(|seal| title.contains(seal));
            open.push((sections.len(), seals));
            sections.push(HeadedText { level, title: plain(title), is_sealed: false });
            open.iter().any(|&(_, seals)| seals)
        } else {
            SEALS.iter().any(|seal| undecorated(&line).starts_with(seal))
        };
        open.iter().for_each(|&(at, _)| sections[at].is_sealed |= is_sealed);
    }
    sections
}

/// In lower case, with single spaces, and without seals or emphasis.
pub fn plain(title: &str) -> String {
    let title = SEALS.iter().fold(title.to_lowercase(), |title, seal| title.replace(seal, ""));
    let title = title.replace(['*', '`', '#', '§'], "");
    title.split_whitespace().collect::<Vec<_>>().join(" ")
}

impl HeadedText {
    /// The title without its number.
    pub fn words(&self) -> &str {
        numbered(&self.title).1
    }

    /// `## 3. Safety` answers to `3. safety`, `3 safety`, `3` and `safety`.
    pub fn is_called(&self, name: &str) -> bool {
        let ((number, words), (own_number, own_words)) = (numbered(name), numbered(&self.title));
        !name.is_empty()
            && (number.is_empty() || number == own_number)
            && (words.is_empty() || words == own_words)
    }
}

fn numbered(title: &str) -> (&str, &str) {
    let (first, rest) = title.split_once(' ').unwrap_or((title, ""));
    let number = first.trim_end_matches(['.', ')', ':']);
    let is_number = !number.is_empty() && number.chars().all(|c| c.is_ascii_digit() || c == '.');
    if is_number { (number, rest) } else { ("", title) }
}
