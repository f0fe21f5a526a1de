//! Among registers that cost the same, the first in the compiler's order.
//!
//! LLVM merges the tails of blocks, and outlines sequences, only where their registers are the same too.

use super::chain::{Chain, Reach};
use crate::allocate::Register;
use itertools::Itertools;

/// By node: its register, once each web in program order has taken the first that it can at no cost.
pub(super) fn tidy(mut chain: Chain, order: &[Register]) -> Vec<Register> {
    let webs = chain.webs;
    let firsts = webs.first_operands();
    for &node in webs.movable.iter().sorted_by_key(|node| firsts.get(node)) {
        let old = chain.pricer.registers[node];
        let earlier = order.iter().take_while(|&&register| register != old);
        let open = earlier.filter(|&&register| webs.allowed(node).contains(register));
        for (&new, reach) in open.cartesian_product([Reach::Web, Reach::Register]) {
            // Only a save makes it pay to move all webs of a register.
            if (reach == Reach::Web || chain.pricer.is_callee_saved(old))
                && chain.form(node, new, reach, || true)
                && chain.exchange(|change| change <= 0).is_some()
            {
                break;
            }
        }
        chain.is_settled[node] = true;
    }
    chain.pricer.registers
}
