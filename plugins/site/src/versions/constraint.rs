//! Version constraints as Composer and npm write them, such as `^7.2|8.0.*` and `>=8.1 <8.3`.
//!
//! The two differ only below the level at which Berth chooses: PHP's minor version, Node's major.

use std::ops::Range;

type Version = [u32; 3];
const ANY: Range<Version> = [0; 3]..[u32::MAX; 3];

/// The versions that start with some numbers: `8.2` is all of 8.2.x, and `8.2.29` just that one.
#[derive(Debug, Clone, PartialEq, PartialOrd)]
pub struct Series(Vec<u32>);

impl Series {
    /// Reads `8`, `v8.2`, `8.2.*` or `8.2.29-dev`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim_start_matches(['v', 'V']);
        let end = text.find(|letter: char| !letter.is_ascii_digit() && !".*xX".contains(letter));
        let parts = text[..end.unwrap_or(text.len())].split('.').take(3);
        let numbers = parts.take_while(|part| !["*", "x", "X"].contains(part));
        numbers.map(|part| part.parse::<u16>().ok().map(u32::from)).collect::<Option<_>>().map(Self)
    }

    /// The first two numbers, as in `8.2`, if there are two.
    pub fn minor(&self) -> Option<String> {
        self.0.first_chunk().map(|[major, minor]| format!("{major}.{minor}"))
    }

    fn first(&self) -> Version {
        std::array::from_fn(|index| self.0.get(index).copied().unwrap_or(0))
    }

    /// From its first version, for as long as the first `kept` numbers stay the same.
    fn keeping(&self, kept: usize) -> Range<Version> {
        let mut next = Self(self.0.iter().copied().take(kept).collect());
        let Some(last) = next.0.last_mut() else { return ANY };
        *last += 1;
        self.first()..next.first()
    }

    fn range(&self) -> Range<Version> {
        self.keeping(3)
    }
}

/// The versions that lie in any of some ranges.
#[derive(Debug)]
pub struct Constraint(Vec<Range<Version>>);

impl Constraint {
    pub fn parse(text: &str) -> Option<Self> {
        let alternatives = text.split('|').map(str::trim).filter(|part| !part.is_empty());
        let ranges: Vec<_> = alternatives.map(alternative).collect::<Option<_>>()?;
        (!ranges.is_empty()).then_some(Self(ranges))
    }

    /// Whether any version of `series` satisfies it.
    pub fn allows(&self, series: &Series) -> bool {
        self.0.iter().any(|range| !intersect(range, &series.range()).is_empty())
    }
}

fn alternative(text: &str) -> Option<Range<Version>> {
    if let Some((low, high)) = text.split_once(" - ") {
        return Some(Series::parse(low.trim())?.first()..Series::parse(high.trim())?.range().end);
    }
    let (mut range, mut rest) = (ANY, text);
    while !rest.is_empty() {
        let (operator, operand) = rest.split_at(rest.find(|letter| !"<>=!^~ ".contains(letter))?);
        let (version, after) = operand.split_once([' ', ',']).unwrap_or((operand, ""));
        range = intersect(&range, &comparison(operator.trim(), &Series::parse(version)?)?);
        rest = after.trim_start_matches([' ', ',']);
    }
    Some(range)
}

fn comparison(operator: &str, series: &Series) -> Option<Range<Version>> {
    Some(match operator {
        "" | "=" | "==" => series.range(),
        "^" => series.keeping(1),
        "~" => series.keeping(series.0.len().max(2) - 1),
        ">=" => series.first()..ANY.end,
        ">" => Series(series.first().into()).range().end..ANY.end,
        "<" => ANY.start..series.first(),
        "<=" => ANY.start..series.range().end,
        // Leaving out one release never rules out a series.
        "!=" | "<>" => ANY,
        _ => return None,
    })
}

fn intersect(one: &Range<Version>, other: &Range<Version>) -> Range<Version> {
    one.start.max(other.start)..one.end.min(other.end)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allowed(constraint: &str) -> String {
        let constraint = Constraint::parse(constraint).unwrap();
        let all = ["7.4", "8.0", "8.1", "8.2", "8.3", "8.10"].into_iter();
        all.filter(|text| constraint.allows(&Series::parse(text).unwrap()))
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn every_operator_is_read() {
        for (constraint, versions) in [
            ("^7.2|8.0.*", "7.4 8.0"),
            (">=8.1 <8.3", "8.1 8.2"),
            (">= 8.1 , < 8.3.0-dev", "8.1 8.2"),
            ("~8.1.2 || ~8.3.0", "8.1 8.3"),
            ("~8.2", "8.2 8.3 8.10"),
            ("7.1 - 8.1", "7.4 8.0 8.1"),
            (">8.2.5 !=8.3.1 <=8.3", "8.2 8.3"),
            ("^v8.3@dev", "8.3 8.10"),
            ("7.x", "7.4"),
            ("*", "7.4 8.0 8.1 8.2 8.3 8.10"),
        ] {
            assert_eq!(allowed(constraint), versions, "{constraint}");
        }
    }

    #[test]
    fn an_exact_version_is_held_to_the_patch() {
        let constraint = Constraint::parse("^8.2.20").unwrap();
        assert!(constraint.allows(&Series::parse("8.2.29").unwrap()));
        assert!(!constraint.allows(&Series::parse("8.2.7-1+deb12").unwrap()));
    }

    #[test]
    fn nonsense_is_refused() {
        for text in ["", "latest", ">=", "=>8", "8..1", "99999999999"] {
            assert!(Constraint::parse(text).is_none(), "{text}");
        }
    }

    #[test]
    fn either_is_the_union_of_its_sides() {
        let words = ["^", "~", ">=", "<", " ", ",", " - ", "8", "7", ".1", ".2", ".*", "é"];
        let mut random = fastrand::Rng::with_seed(12);
        let mut text =
            || (0..random.usize(1..6)).filter_map(|_| random.choice(words)).collect::<String>();
        let series = Series::parse("8.1").unwrap();
        for _ in 0..20_000 {
            let (left, right) = (text(), text());
            if let (Some(one), Some(other)) = (Constraint::parse(&left), Constraint::parse(&right))
            {
                let either = Constraint::parse(&format!("{left} || {right}")).unwrap();
                assert_eq!(either.allows(&series), one.allows(&series) || other.allows(&series));
            }
        }
    }
}
