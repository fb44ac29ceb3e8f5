//! The budget of aliases that go-yaml, and so Kubernetes, allows in one document.

/// Counts nodes in the order that the decoder visits them.
#[derive(Debug, Clone, Copy)]
pub struct AliasBudget {
    pub visited: u64,
    inside_aliases: u64,
}

impl Default for AliasBudget {
    /// The decoder counts the document itself too.
    fn default() -> Self {
        Self { visited: 1, inside_aliases: 0 }
    }
}

impl AliasBudget {
    /// Counts what an alias stands for. The alias itself is an ordinary visit.
    pub fn expand(&mut self, nodes: u64) {
        self.visited += nodes;
        self.inside_aliases += nodes;
    }

    pub fn is_exceeded(self) -> bool {
        self.inside_aliases > 100
            && self.visited > 1000
            && self.inside_aliases as f64 / self.visited as f64 > allowed_share(self.visited)
    }

    /// Whether the aliases so far stay 2% below the budget, now and at every later node of a
    /// document that ends at `final_nodes`. The budget shrinks in a large one.
    pub fn has_margin_until(self, final_nodes: u64) -> bool {
        let end = final_nodes.max(self.visited);
        let tightest = [self.visited, LARGE.clamp(self.visited, end)]
            .map(|visited| allowed_share(visited) * visited as f64);
        tightest.iter().all(|allowed| self.inside_aliases as f64 <= 0.98 * allowed)
    }
}

const SMALL: u64 = 400_000;
const LARGE: u64 = 4_000_000;

/// 99% of a small document's nodes, falling evenly to 10% of a large one's.
fn allowed_share(visited: u64) -> f64 {
    let progress = (visited.clamp(SMALL, LARGE) - SMALL) as f64 / (LARGE - SMALL) as f64;
    0.99 - 0.89 * progress
}
