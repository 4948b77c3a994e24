use dice_odds::notation::{parse, ParseError, Term};
use dice_odds::{chance_at_least, ways};

fn dice(count: i32, sides: i32, keep: i32) -> Term {
    Term::Dice { count, sides, keep }
}

fn listed(text: &str) -> Vec<(i32, u128)> {
    ways(text).unwrap().into_iter().collect()
}

#[test]
fn terms_come_with_their_signs() {
    let terms = vec![(1, dice(4, 6, 3)), (-1, dice(1, 20, 1)), (1, Term::Constant(12))];
    assert_eq!(parse(" 4d6k3 -d20+ 12 "), Ok(terms));
    assert_eq!(parse("3d8"), Ok(vec![(1, dice(3, 8, 3))]));
}

#[test]
fn bad_syntax() {
    for text in ["", "-1", "1+", "1++2", "2 d6", "2d", "2D6", "2d6k", "2k1", "1000", "9dx", "é"] {
        assert_eq!(parse(text), Err(ParseError::Syntax), "{text:?}");
    }
}

#[test]
fn numbers_out_of_range() {
    for text in ["0d6", "5d6", "d0", "d21", "2d6k0", "2d6k3", "d6k2"] {
        assert_eq!(parse(text), Err(ParseError::Range), "{text:?}");
    }
}

#[test]
fn the_first_bad_term_decides() {
    assert_eq!(ways("5d6 + x"), Err(ParseError::Range));
    assert_eq!(chance_at_least("x + 5d6", 1), Err(ParseError::Syntax));
}

#[test]
fn sums_and_differences() {
    assert_eq!(listed("3 - 5"), [(-2, 1)]);
    assert_eq!(listed("2d3 + 1"), [(3, 1), (4, 2), (5, 3), (6, 2), (7, 1)]);
    assert_eq!(listed("d2 - d2"), [(-1, 1), (0, 2), (1, 1)]);
}

#[test]
fn the_highest_dice_are_kept() {
    assert_eq!(listed("2d3k1"), [(1, 1), (2, 3), (3, 5)]);
    assert_eq!(listed("0 - 2d2k1"), [(-2, 3), (-1, 1)]);
    assert_eq!(ways("4d6k3").unwrap()[&18], 21);
}

#[test]
fn chances_are_in_lowest_terms() {
    assert_eq!(chance_at_least("2d6", 7), Ok((7, 12)));
    assert_eq!(chance_at_least("2d6", 2), Ok((1, 1)));
    assert_eq!(chance_at_least("2d6", 13), Ok((0, 1)));
}

#[test]
fn many_dice() {
    let text = ["2d20"; 12].join("+");
    assert_eq!(chance_at_least(&text, 480), Ok((1, 20u128.pow(24))));
}
