//! The ration of aliases that go-yaml, and so Kubernetes, allows in one document.

/// Counts nodes in the order that the decoder visits them.
#[derive(Debug, Clone, Copy, Default)]
pub struct Ration {
    visited: u64,
    inside_aliases: u64,
}

impl Ration {
    pub fn visited(self) -> u64 {
        self.visited
    }

    pub fn visit(&mut self) {
        self.visited += 1;
    }

    /// Counts what an alias stands for. The alias itself is an ordinary visit.
    pub fn expand(&mut self, nodes: u64) {
        self.visited += nodes;
        self.inside_aliases += nodes;
    }

    pub fn is_exceeded(self) -> bool {
        self.inside_aliases > 100
            && self.visited > 1000
            && self.inside_aliases as f64 > allowed_share(self.visited) * self.visited as f64
    }
}

/// 99% up to 400,000 nodes, falling evenly to 10% at 4,000,000.
fn allowed_share(visited: u64) -> f64 {
    let past_small = visited.clamp(400_000, 4_000_000) - 400_000;
    0.99 - 0.89 * (past_small as f64 / 3_600_000.0)
}
