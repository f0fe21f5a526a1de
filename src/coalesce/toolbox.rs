//! The plug-ins that a method for graphs can name in its options.

use super::{Cut, Reduction, cuts, reductions};
use crate::core::catalog::Catalog;
use crate::mip::solvers::{self, Start};

pub(crate) struct Toolbox {
    pub solvers: Catalog<Start>,
    pub cuts: Catalog<dyn Cut>,
    pub reductions: Catalog<dyn Reduction>,
}

impl Default for Toolbox {
    fn default() -> Self {
        Self {
            solvers: solvers::built_in(),
            cuts: cuts::built_in(),
            reductions: reductions::built_in(),
        }
    }
}
