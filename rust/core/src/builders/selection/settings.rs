//! How items are to be selected.

/// About how many passes over the sample a posterior takes.
pub(super) const POSTERIOR_PASSES: usize = 25;

/// The length assumed for a key that chooses its own, in judging its cost. Each item takes a pass.
const ASSUMED_LENGTH: usize = 100;

#[derive(Clone, Copy)]
pub enum Method {
    Shrunk,
    Staged { n_stages: usize },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Weights {
    /// +1 or -1.
    Unit,
    /// Each standardised item's own validity, as in psych's BISCWIT.
    Validity,
    /// Regression weights from the shrunken covariances. Only for the shrunk method.
    Optimal,
    /// Those, rounded to whole numbers from -3 to 3.
    Whole,
}

/// How many items a key may take from each content area. It is empty if there are no areas.
#[derive(Clone, Default)]
pub struct Quotas {
    /// Each item's place in `bounds`.
    pub areas: Vec<u32>,
    /// The least and the most for each area.
    pub bounds: Vec<(usize, usize)>,
}

#[derive(Clone)]
pub struct Settings {
    pub method: Method,
    /// None lets each sample choose.
    pub n_items: Option<usize>,
    pub weights: Weights,
    /// Whether unit weights apply to items divided by their standard deviations.
    pub standardize: bool,
    /// Items forced in, and items forced out. Each list is in order, and no item is listed twice.
    pub include: Vec<u32>,
    pub exclude: Vec<u32>,
    pub quotas: Quotas,
    /// The sign that each item's weight must have, or 0. It is empty if all are free.
    pub directions: Vec<f64>,
    /// Whether to seek the highest alpha, with unit weights and the shrunk method's search. The
    /// criterion then only says who takes part.
    pub against_rest: bool,
}

impl Settings {
    pub(super) fn direction(&self, item: usize) -> f64 {
        self.directions.get(item).copied().unwrap_or(0.0)
    }

    /// About how many passes over the sample a key takes, or 0 if they are few.
    pub(super) fn n_passes(&self) -> usize {
        if self.needs_posterior() {
            POSTERIOR_PASSES + self.n_items.unwrap_or(ASSUMED_LENGTH)
        } else {
            0
        }
    }

    /// The shrunk method has no stages.
    pub(super) fn n_stages(&self) -> usize {
        match self.method {
            Method::Staged { n_stages } => n_stages,
            Method::Shrunk => 0,
        }
    }

    pub(super) fn needs_posterior(&self) -> bool {
        matches!(self.method, Method::Shrunk) || self.n_items.is_none()
    }
}
