use text_marks::edit::{Edit, Lean};
use text_marks::Buffer;

fn edit(start: usize, end: usize, text: &str) -> Edit {
    Edit { start, end, text: text.to_owned() }
}

fn shifted(edit: Edit, lean: Lean) -> Vec<usize> {
    (0..7).map(|position| edit.shift(position, lean)).collect()
}

#[test]
fn edits_count_characters() {
    assert_eq!(edit(1, 3, "ö").apply("żółw").as_deref(), Some("żöw"));
    assert_eq!(edit(4, 4, "!").apply("żółw").as_deref(), Some("żółw!"));
    assert_eq!(edit(0, 0, "a").apply("").as_deref(), Some("a"));
}

#[test]
fn invalid_edits() {
    assert_eq!(edit(2, 1, "").apply("żółw"), None);
    assert_eq!(edit(4, 5, "").apply("żółw"), None);
}

#[test]
fn an_insertion_parts_the_two_leans() {
    assert_eq!(shifted(edit(2, 2, "éé"), Lean::Left), [0, 1, 2, 5, 6, 7, 8]);
    assert_eq!(shifted(edit(2, 2, "éé"), Lean::Right), [0, 1, 4, 5, 6, 7, 8]);
}

#[test]
fn a_replacement_gathers_both_its_ends() {
    assert_eq!(shifted(edit(2, 5, "x"), Lean::Left), [0, 1, 2, 2, 2, 2, 4]);
    assert_eq!(shifted(edit(2, 5, "x"), Lean::Right), [0, 1, 3, 3, 3, 3, 4]);
}

#[test]
fn marks_stay_inside_the_text() {
    let mut buffer = Buffer::new("żółw");
    assert!(buffer.set_mark("a", 4, Lean::Left));
    assert!(!buffer.set_mark("a", 5, Lean::Left));
    assert_eq!((buffer.mark("a"), buffer.mark("b")), (Some(4), None));
}

#[test]
fn marks_follow_edits() {
    let mut buffer = Buffer::new("a cat");
    buffer.set_mark("from", 2, Lean::Left);
    buffer.set_mark("to", 5, Lean::Right);
    assert!(buffer.edit(&edit(2, 5, "tiger")));
    assert!(buffer.edit(&edit(0, 1, "the")));
    assert_eq!(buffer.text(), "the tiger");
    assert_eq!((buffer.mark("from"), buffer.mark("to")), (Some(4), Some(9)));
}

#[test]
fn an_invalid_edit_leaves_nothing_to_undo() {
    let mut buffer = Buffer::new("abc");
    assert!(!buffer.edit(&edit(1, 9, "")));
    assert!(!buffer.undo());
    assert_eq!(buffer.text(), "abc");
}

#[test]
fn undo_restores_marks_exactly() {
    let mut buffer = Buffer::new("abcdef");
    buffer.set_mark("old", 3, Lean::Left);
    buffer.edit(&edit(1, 5, ""));
    buffer.set_mark("new", 2, Lean::Left);
    buffer.edit(&edit(0, 0, "xx"));
    assert!(buffer.undo());
    assert_eq!((buffer.text(), buffer.mark("old"), buffer.mark("new")), ("af", Some(1), Some(2)));
    assert!(buffer.undo());
    assert_eq!((buffer.text(), buffer.mark("old"), buffer.mark("new")), ("abcdef", Some(3), None));
    assert!(!buffer.undo());
}
