pub mod edit;

use edit::{Edit, Lean};

pub struct Buffer;

impl Buffer {
    pub fn new(text: &str) -> Buffer {
        todo!("hold {text}")
    }

    pub fn text(&self) -> &str {
        todo!()
    }

    pub fn set_mark(&mut self, name: &str, position: usize, lean: Lean) -> bool {
        todo!("set {name} at {position}, leaning {lean:?}")
    }

    pub fn mark(&self, name: &str) -> Option<usize> {
        todo!("find {name}")
    }

    pub fn edit(&mut self, edit: &Edit) -> bool {
        todo!("apply {edit:?}")
    }

    pub fn undo(&mut self) -> bool {
        todo!()
    }
}
