pub mod notation;

use notation::ParseError;
use std::collections::BTreeMap;

pub fn ways(text: &str) -> Result<BTreeMap<i32, u128>, ParseError> {
    todo!("count the ways of {text}")
}

pub fn chance_at_least(text: &str, target: i32) -> Result<(u128, u128), ParseError> {
    todo!("find the chance that {text} reaches {target}")
}
