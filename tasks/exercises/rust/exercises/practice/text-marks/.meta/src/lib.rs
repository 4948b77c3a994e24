pub mod edit;

use edit::{Edit, Lean};
use std::collections::HashMap;

type Marks = HashMap<String, (usize, Lean)>;

pub struct Buffer {
    text: String,
    marks: Marks,
    history: Vec<(String, Marks)>,
}

impl Buffer {
    pub fn new(text: &str) -> Buffer {
        Buffer { text: text.to_owned(), marks: Marks::new(), history: Vec::new() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn set_mark(&mut self, name: &str, position: usize, lean: Lean) -> bool {
        let inside = position <= self.text.chars().count();
        if inside {
            self.marks.insert(name.to_owned(), (position, lean));
        }
        inside
    }

    pub fn mark(&self, name: &str) -> Option<usize> {
        self.marks.get(name).map(|&(position, _)| position)
    }

    pub fn edit(&mut self, edit: &Edit) -> bool {
        let Some(edited) = edit.apply(&self.text) else {
            return false;
        };
        let before = std::mem::replace(&mut self.text, edited);
        self.history.push((before, self.marks.clone()));
        for (position, lean) in self.marks.values_mut() {
            *position = edit.shift(*position, *lean);
        }
        true
    }

    pub fn undo(&mut self) -> bool {
        let Some(before) = self.history.pop() else {
            return false;
        };
        (self.text, self.marks) = before;
        true
    }
}
