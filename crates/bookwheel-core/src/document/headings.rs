//! The headings of text that is not Markdown.

use super::sections::{self, LOWEST_LEVEL, Section};
use super::{Structure, lines};

const RULE_MARKS: &str = "=-~^*#+\"'`";

/// As in AsciiDoc and Org, where the number of marks is the level.
pub(super) fn prefixed(text: &str, mark: char) -> Structure {
    let mut block = None;
    let sections = lines::within(text, 0..text.len()).filter_map(|(at, line)| {
        // AsciiDoc's listings and comments stand between two like lines.
        if mark == '=' && ["----", "....", "++++", "////"].contains(&line.trim_end()) {
            block = block
                .map_or(Some(line.trim_end()), |open| (open != line.trim_end()).then_some(open));
        }
        let rest = line.trim_start_matches(mark);
        let level = line.len() - rest.len();
        (block.is_none() && rest.starts_with(' ') && (1..=LOWEST_LEVEL).contains(&level))
            .then(|| Section::open(level as u8, rest, at..at + line.len()))
    });
    structure(text, sections.collect())
}

/// As in reStructuredText and much plain text: a line between a gap and a rule at least as long, or
/// between two like rules. Each style gets the next level when it is first used.
pub(super) fn underlined(text: &str) -> Structure {
    let (mut styles, mut sections) = (Vec::new(), Vec::<Section>::new());
    let [mut above, mut heading] = [(0, ""); 2];
    for (at, line) in lines::within(text, 0..text.len()) {
        let (rule, words) = (line.trim_end(), heading.1.trim());
        let taken = sections.last().map_or(0, |last| last.content_start);
        let is_overlined = above.1.trim_end() == rule && above.0 >= taken;
        let follows_gap = above.1.trim().is_empty() || heading.0 == taken;
        if is_rule(rule)
            && words.contains(char::is_alphanumeric)
            && words.chars().count() <= rule.len()
            && (is_overlined || (follows_gap && heading.1.starts_with(words)))
        {
            let style = (rule.as_bytes()[0], is_overlined);
            let rank = styles.iter().position(|it| *it == style).unwrap_or(styles.len());
            styles.extend((rank == styles.len()).then_some(style));
            let start = if is_overlined { above.0 } else { heading.0 };
            sections.push(Section::open(
                LOWEST_LEVEL.min(rank + 1) as u8,
                words,
                start..at + line.len(),
            ));
        }
        (above, heading) = (heading, (at, line));
    }
    structure(text, sections)
}

pub(super) fn is_rule(line: &str) -> bool {
    let mark = line.chars().next().filter(|mark| RULE_MARKS.contains(*mark));
    mark.is_some_and(|mark| line.len() >= 3 && line.chars().all(|it| it == mark))
}

fn structure(text: &str, mut sections: Vec<Section>) -> Structure {
    sections::close(&mut sections, text.len());
    // A title stands over the whole text, after no more than comments and settings.
    let is_aside =
        |line: &str| line.trim().is_empty() || line.starts_with(['.', ':', '#', '/', ' ']);
    let covers_all = |first: &Section| {
        first.range.end == text.len() && text[..first.range.start].lines().all(is_aside)
    };
    let title = sections::title(&sections).filter(|_| covers_all(&sections[0]));
    Structure { title, sections, ..Structure::default() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outline(structure: &Structure) -> Vec<(u8, &str)> {
        structure.sections.iter().map(|it| (it.level, &*it.slug)).collect()
    }

    #[test]
    fn each_style_of_rule_is_a_level() {
        let text = "=======\n Mills\n=======\nGears\n=====\n\nTeeth\r\n~~~~~\r\ntext\nNo gap\n------\n\n\
                    ----\n\n  Quoted\n--------\n\nToo long for it\n---\n\nSluices\n=======\n";
        let found = underlined(text);
        assert_eq!(outline(&found), [(1, "mills"), (2, "gears"), (3, "teeth"), (2, "sluices")]);
        assert_eq!(found.title.as_deref(), Some("Mills"));
        assert!(text[found.sections[1].range.clone()].starts_with("Gears"));
        assert_eq!(underlined("One\n===\n\nTwo\n===\n").title, None);
        assert_eq!(underlined("Met Bob.\n\nCosts\n-----\n").title, None);
    }

    #[test]
    fn marks_before_a_heading_count_its_level() {
        let found = prefixed("= Mills\n====\n== Gears\na == b\n==x\n----\n= code\n----\n", '=');
        assert_eq!(outline(&found), [(1, "mills"), (2, "gears")]);
    }
}
