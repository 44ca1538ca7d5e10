//! The `number` filter: one number, as people write prices. What could be read in two ways is an error.

use std::sync::LazyLock;

use minijinja::value::ValueKind;
use minijinja::{Error, ErrorKind, Value};
use regex::Regex;

const MARKS: [char; 2] = ['.', ','];
const DASHES: [char; 5] = ['-', '−', '–', '—', '‑'];

/// Digits with marks between them. A space joins them only before three more.
static DIGITS: LazyLock<Regex> = LazyLock::new(|| pattern(r"[0-9]+(?:[.,'’ʼ][0-9]+|\p{Zs}[0-9]{3})*"));
/// A dash that ends what stands before the digits, with any currency between the two.
static MINUS: LazyLock<Regex> = LazyLock::new(|| {
    let currency = r"(?:\p{Lu}{0,3}\p{Sc}|\p{L}{2,3}\.?)\p{Zs}?";
    let (dash, lone_start) = (r"[-−–—‑]", r"(?:^|[:=(])\s*");
    pattern(&format!(
        r"(?:(?:^|[^\p{{L}}]|\b\p{{Lu}}{{3}}){dash}|(?:{lone_start}|\p{{Sc}}\s*){dash}\p{{Zs}}|−\p{{Zs}}?)(?:{currency})?$"
    ))
});
static MULTIPLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^\p{Zs}?(?:[kKMB]\b|(?i:bn|mn|mio|mrd|thousand|[mb]illion(?:s|en)?|trillion|lakhs?|crores?)\b|[万億亿])",
    )
});

fn pattern(literal: &str) -> Regex {
    Regex::new(literal).expect("the pattern is a tested literal")
}

/// `decimal` is the mark before the fraction. The text is never quoted, since an error outlives an item's content.
pub(super) fn number(value: &Value, decimal: Option<&str>) -> Result<Value, Error> {
    let fails = |why: &str| Error::new(ErrorKind::InvalidOperation, format!("`number` {why}"));
    let decimal = match decimal {
        None => None,
        Some(".") => Some('.'),
        Some(",") => Some(','),
        Some(_) => return Err(fails("takes the decimal mark, as in `number(',')` or `number('.')`")),
    };
    match (value.kind(), value.as_str()) {
        (ValueKind::Number, _) => Ok(value.clone()),
        (_, Some(text)) => read(text, decimal).map_err(fails),
        (ValueKind::None | ValueKind::Undefined, _) => Err(fails("got no value")),
        _ => Err(fails("got neither a text nor a number")),
    }
}

fn read(text: &str, decimal: Option<char>) -> Result<Value, &'static str> {
    let mut all = DIGITS.find_iter(text);
    let found = all.next().ok_or("got a text with no number in it")?;
    if all.next().is_some() {
        return Err("got a text with more than one number in it");
    }
    let (mut before, mut digits, after) =
        (&text[..found.start()], found.as_str().to_owned(), &text[found.end()..]);
    if MULTIPLE.is_match(after) {
        return Err("got a shortened number, such as 1.5k or 2 million");
    }
    // As in "$.99", but not in "Rs.99" or "...99".
    if let Some(rest) = before.strip_suffix(MARKS)
        && !rest.ends_with(|last: char| last.is_alphabetic() || MARKS.contains(&last))
    {
        (digits, before) = (format!("0{}{digits}", &before[rest.len()..]), rest);
    }
    // As in "1.299,–", where the dash stands for the cents.
    if after.strip_prefix(MARKS).is_some_and(|rest| rest.starts_with(DASHES)) {
        digits = format!("{digits}{}0", &after[..1]);
    }
    let (whole, fraction) = split(&digits, decimal)?;
    let sign = if is_negative(before, after) { "-" } else { "" };
    let whole = format!("{sign}{}", whole.replace(|each: char| !each.is_ascii_digit(), ""));
    match (fraction.trim_end_matches('0'), whole.parse::<i64>()) {
        ("", Ok(integer)) => Ok(integer.into()),
        _ => {
            let float = format!("{whole}.{fraction}0").parse::<f64>().ok().filter(|float| float.is_finite());
            float.map(Value::from).ok_or("got a number that is too large")
        }
    }
}

/// The whole part, with its separators, and the fraction.
fn split(digits: &str, decimal: Option<char>) -> Result<(&str, &str), &'static str> {
    let as_integer = is_grouped(digits, decimal).then_some((digits, ""));
    let as_fraction = digits.rfind(MARKS).and_then(|at| {
        let (whole, mark, fraction) = (&digits[..at], digits[at..].chars().next()?, &digits[at + 1..]);
        let is_plain = fraction.bytes().all(|byte| byte.is_ascii_digit());
        let fits = decimal.is_none_or(|decimal| decimal == mark) && is_plain && is_grouped(whole, Some(mark));
        fits.then_some((whole, fraction))
    });
    match (as_integer, as_fraction, decimal) {
        (Some(only), None, _) | (None, Some(only), _) => Ok(only),
        (Some(_), Some(_), _) => {
            Err("cannot tell whether the mark in a number such as 1,299 or 1.299 is the \
                                      decimal one; say which is, with `number(',')` or `number('.')`")
        }
        (None, None, Some(_)) => Err("got digits that are no number with that decimal mark"),
        (None, None, None) => Err("got digits whose marks make no number, as in a date or a version"),
    }
}

/// Whether these are plain digits, or groups with one kind of separator: of three, or of two as in India.
fn is_grouped(whole: &str, decimal: Option<char>) -> bool {
    let kind = |mark: char| if MARKS.contains(&mark) { mark } else { ' ' };
    let mut separators = whole.chars().filter(|each| !each.is_ascii_digit()).map(kind);
    let Some(separator) = separators.next() else { return true };
    let lengths: Vec<_> = whole.split(|each: char| !each.is_ascii_digit()).map(str::len).collect();
    let [first, middle @ .., 3] = lengths.as_slice() else { return false };
    let has_groups_of = |size: usize| *first <= size && middle.iter().all(|length| *length == size);
    Some(separator) != decimal
        && separators.all(|other| other == separator)
        && !whole.starts_with('0')
        && (has_groups_of(3) || separator == ',' && has_groups_of(2))
}

fn is_negative(before: &str, after: &str) -> bool {
    let is_currency = |text: &str| text.chars().filter(|each| each.is_alphabetic()).count() <= 3;
    // Accountants put a loss in brackets, and banks put the minus last.
    let inside = before.trim_start().strip_prefix('(').zip(after.trim_end().strip_suffix(')'));
    let has_last_minus =
        after.strip_prefix(['-', '−']).is_some_and(|rest| !rest.starts_with(char::is_alphabetic));
    MINUS.is_match(before)
        || has_last_minus && is_currency(after)
        || inside.is_some_and(|(before, after)| is_currency(before) && is_currency(after))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str, decimal: Option<&str>) -> String {
        number(&Value::from(text), decimal).map_or_else(|error| error.to_string(), |value| value.to_string())
    }

    #[test]
    fn prices_are_read_as_people_write_them() {
        for (expected, texts) in [
            (
                "1299",
                "1299|1.299,00 €|$1,299.00|1 299,00 kr|1\u{a0}299,00 kr|1\u{202f}299 €|1\u{2009}299|1 299kr",
            ),
            ("1299", "CHF 1'299.–|CHF 1’299.00|1.299,- €|Rs.1,299.00|Only 1299.|Kettle - 1299 €|1 299 Kč"),
            ("129900", "₹1,29,900|₹1,29,900.00"),
            ("1234567", "1,234,567|1.234.567|12,34,567|1 234 567"),
            ("1299.5", "1299,5|1299.500|1 299,500|Price:\n1.299,50 EUR\n|Model-1299.5|1,299.5-inch"),
            ("0.299", "0.299|0,299 €|$.299"),
            (
                "-12.5",
                "-12.50|−12,50 €|-$12.50|$-12.50|- 12,50 €|12,50-|($12.50)|CHF-12.50|-R$ 12,50|–12,5 %",
            ),
            ("-12.5", "Balance: - € 12,50|-EUR 12.50|€ -12,50|(12,50 €)|12,50- EUR|down -12.5"),
            ("12", "(12 left in stock)|12,-|In stock (12)"),
        ] {
            texts.split('|').for_each(|text| assert_eq!(shown(text, None), expected, "{text}"));
        }
        assert_eq!(number(&Value::from(1.299), Some(",")).ok(), Some(Value::from(1.299)));
    }

    #[test]
    fn the_decimal_mark_settles_a_doubt() {
        for (text, decimal, expected) in [
            ("1,299", ".", "1299"),
            ("1,299", ",", "1.299"),
            ("1.299 €", ",", "1299"),
            ("1.299", ".", "1.299"),
        ] {
            assert_eq!(shown(text, Some(decimal)), expected);
        }
    }

    #[test]
    fn what_is_no_single_clear_number_is_an_error() {
        for (words, decimal, texts) in [
            ("number(',')", None, "1,299|1.299|$12,345|-1.299 €"),
            ("more than one", None, "Was 20, now 15|10-20|12 34|1\n299|1e5|1 2345"),
            ("no number in it", None, "|Sold out|€ –"),
            ("marks make no number", None, "24.12.2026|1,2,3|1.299.00|1,299,00 €"),
            ("shortened", None, "1.5k|$2 million|3 Mio. €"),
            ("that decimal mark", Some(","), "12.50|1,299.00"),
            ("takes the decimal mark", Some("de"), "1"),
        ] {
            texts.split('|').for_each(|text| assert!(shown(text, decimal).contains(words), "{text}"));
        }
    }
}
