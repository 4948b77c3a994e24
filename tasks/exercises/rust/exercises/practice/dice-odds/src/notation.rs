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
    todo!("parse {text}")
}
