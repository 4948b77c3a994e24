#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Term {
    Constant(i32),
    Dice { count: i32, sides: i32, keep: i32 },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ParseError {
    Syntax,
    Range,
}

pub fn parse(text: &str) -> Result<Vec<(i32, Term)>, ParseError> {
    let signs = text.matches(['+', '-']).map(|sign| if sign == "+" { 1 } else { -1 });
    std::iter::once(1)
        .chain(signs)
        .zip(text.split(['+', '-']))
        .map(|(sign, part)| Ok((sign, term(part.trim_matches(' '))?)))
        .collect()
}

fn term(text: &str) -> Result<Term, ParseError> {
    let Some((count, rest)) = text.split_once('d') else {
        return number(text).map(Term::Constant);
    };
    let count = if count.is_empty() { 1 } else { number(count)? };
    let (sides, keep) = match rest.split_once('k') {
        Some((sides, keep)) => (number(sides)?, number(keep)?),
        None => (number(rest)?, count),
    };
    if count > 4 || !(1..=20).contains(&sides) || !(1..=count).contains(&keep) {
        return Err(ParseError::Range);
    }
    Ok(Term::Dice { count, sides, keep })
}

fn number(text: &str) -> Result<i32, ParseError> {
    text.parse().ok().filter(|_| text.len() <= 3).ok_or(ParseError::Syntax)
}
