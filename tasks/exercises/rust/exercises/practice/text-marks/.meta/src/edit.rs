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
        if self.start > self.end || self.end > to.chars().count() {
            return None;
        }
        let before = to.chars().take(self.start);
        let after = to.chars().skip(self.end);
        Some(before.chain(self.text.chars()).chain(after).collect())
    }

    pub fn shift(&self, position: usize, lean: Lean) -> usize {
        let new_end = self.start + self.text.chars().count();
        match lean {
            _ if position < self.start => position,
            _ if position > self.end => new_end + position - self.end,
            Lean::Left => self.start,
            Lean::Right => new_end,
        }
    }
}
