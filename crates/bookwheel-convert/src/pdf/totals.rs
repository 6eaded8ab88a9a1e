//! The library takes a row with empty cells for the rest of the row above, which gives an invoice's
//! last item the total as its price.

use std::sync::LazyLock;

use regex::Regex;

static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    let words = "(?:Grand |Net )?[Tt]otal(?: due)?|TOTAL|Sub-?total|Balance(?: due)?|Amount due|Discount|Shipping\
                 |Tax|VAT|IVA|TVA|MwSt|USt|Summe|Zwischensumme|Gesamt(?:betrag|summe)?|Итого";
    Regex::new(&format!(r"^(.+?) ((?:{words})\.?(?: \(?\d+ ?%\)?)?:?)$"))
        .expect("the pattern is valid")
});
static AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(.*\d[.,]\d\d(?: ?\p{Sc})?) (-?\p{Sc}?\d[\d.,]*[.,]\d\d(?: ?\p{Sc})?)$")
        .expect("the pattern is valid")
});

/// Gives each such total its own row again.
pub(super) fn part(markdown: &str) -> String {
    let mut lines = Vec::new();
    for line in markdown.lines() {
        let is_suspect = line.starts_with('|') && line.contains(['.', ',']);
        let mut cells: Vec<&str> = if is_suspect { line.split('|').collect() } else { vec![line] };
        let mut totals = Vec::new();
        while let Some(total) = take_total(&mut cells) {
            totals.push(total.join("|"));
        }
        lines.push(cells.join("|"));
        lines.extend(totals.into_iter().rev());
    }
    lines.join("\n")
}

/// Needs one cell that ends in a total's label, and a later one with an amount too many.
fn take_total<'a>(cells: &mut [&'a str]) -> Option<Vec<&'a str>> {
    let has_two_amounts =
        |cell: &&str| cell.trim().split(' ').filter(|it| it.contains(['.', ','])).count() > 1;
    let split = |pattern: &Regex, at: usize| {
        Some((at, pattern.captures(cells[at].trim())?.extract::<2>().1))
    };
    let amount = split(&AMOUNT, cells.iter().rposition(has_two_amounts)?)?;
    let label = (0..amount.0).find_map(|at| split(&LABEL, at))?;
    let mut total = vec![""; cells.len()];
    for (at, [kept, taken]) in [label, amount] {
        (cells[at], total[at]) = (kept, taken);
    }
    Some(total)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_label_with_an_amount_of_its_own_is_a_total() {
        let parted = super::part("|Travel VAT 20% Grand total|1|20.00 4.00 £24.00|");
        assert_eq!(parted, "|Travel|1|20.00|\n|VAT 20%||4.00|\n|Grand total||£24.00|");
        for whole in ["|Income Tax|1|20.00|", "|Range|1.50 2.50|", "A Total | 1.00 2.00"] {
            assert_eq!(super::part(whole), whole);
        }
    }
}
