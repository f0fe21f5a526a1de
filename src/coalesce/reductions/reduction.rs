//! What a reduction is.

use super::Shrinking;
use crate::coalesce::Node;

/// A rule that makes a graph smaller around one node, and keeps at least one optimal coloring.
///
/// It is tried on every value, and again wherever the graph changes, until nothing changes.
pub trait Reduction: Send + Sync + 'static {
    /// Applies the rule at `node`, a value still in the graph, or does nothing.
    fn apply(&self, graph: &mut Shrinking, node: Node);
}
