//! What a picture is made of. Only a `&'static str` in it is safe to write unescaped.

use crate::olm::version::Version;

/// A frame around the graph of one channel. It has at least one shape.
#[derive(Default)]
pub struct Panel {
    pub title: String,
    pub notes: Vec<&'static str>,
    pub shapes: Vec<Shape>,
    pub arrows: Vec<Arrow>,
}

pub struct Shape {
    pub lines: Vec<String>,
    pub notes: Vec<&'static str>,
    pub look: Look,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Look {
    Plain,
    Caption,
    Head,
    Stranded,
    Removed,
}

/// Between two of its panel's shapes.
pub struct Arrow {
    pub from: usize,
    pub to: usize,
    pub words: Vec<&'static str>,
    pub stroke: Stroke,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stroke {
    Thick,
    Thin,
    Dotted,
    /// It only puts one shape before another.
    Invisible,
}

/// The order in which panels are drawn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rank {
    Stranding,
    Ordinary,
    Lone,
}

impl Shape {
    pub fn new(text: &str, look: Look) -> Self {
        Self { lines: vec![text.to_owned()], notes: Vec::new(), look }
    }

    /// For so many versions.
    pub fn of_versions(lowest: &Version, highest: &Version, count: usize, look: Look) -> Self {
        let mut shape = Self::new(&lowest.to_string(), look);
        if count > 1 {
            shape.lines = vec![format!("{lowest} to {highest}"), format!("{count} versions")];
        }
        shape
    }
}

impl Panel {
    pub fn rank(&self) -> Rank {
        if self.shapes.iter().any(|shape| shape.look == Look::Stranded) {
            Rank::Stranding
        } else if self.shapes.len() > 1 {
            Rank::Ordinary
        } else {
            Rank::Lone
        }
    }

    /// The length of its longest path, where all arrows lead to later shapes.
    pub fn steps(&self) -> usize {
        let mut steps = vec![0; self.shapes.len()];
        for Arrow { from, to, .. } in &self.arrows {
            steps[*to] = steps[*to].max(steps[*from] + 1);
        }
        steps.into_iter().max().unwrap_or_default()
    }
}
