pub mod notation;

use notation::{parse, ParseError, Term};
use std::collections::BTreeMap;

pub fn ways(text: &str) -> Result<BTreeMap<i32, u128>, ParseError> {
    let mut totals = BTreeMap::from([(0, 1)]);
    for (sign, term) in parse(text)? {
        let mut next = BTreeMap::new();
        for (value, rolls) in ways_of(term) {
            for (total, before) in &totals {
                *next.entry(total + sign * value).or_default() += before * rolls;
            }
        }
        totals = next;
    }
    Ok(totals)
}

pub fn chance_at_least(text: &str, target: i32) -> Result<(u128, u128), ParseError> {
    let totals = ways(text)?;
    let good = totals.range(target..).map(|(_, rolls)| rolls).sum();
    let all = totals.values().sum();
    let divisor = gcd(good, all);
    Ok((good / divisor, all / divisor))
}

fn ways_of(term: Term) -> BTreeMap<i32, u128> {
    let (count, sides, keep) = match term {
        Term::Constant(value) => return BTreeMap::from([(value, 1)]),
        Term::Dice { count, sides, keep } => (count as u32, sides, keep as usize),
    };
    let mut sums = BTreeMap::new();
    for roll in 0..sides.pow(count) {
        let face = |die| roll / sides.pow(die) % sides + 1;
        let mut faces: Vec<i32> = (0..count).map(face).collect();
        faces.sort_unstable();
        *sums.entry(faces.iter().rev().take(keep).sum()).or_default() += 1;
    }
    sums
}

fn gcd(a: u128, b: u128) -> u128 {
    if b == 0 {
        a
    } else {
        gcd(b, a % b)
    }
}
