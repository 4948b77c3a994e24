#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lean {
    Left,
    Right,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    pub start: usize,
    pub end: usize,
    pub text: String,
}

impl Edit {
    pub fn apply(&self, to: &str) -> Option<String> {
        todo!("edit {to}")
    }

    pub fn shift(&self, position: usize, lean: Lean) -> usize {
        todo!("shift {position}, leaning {lean:?}")
    }
}
