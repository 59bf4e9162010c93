//! The self-adaptive search space of Zhang and Feng, "Collision detection method for sports ball game in virtual
//! reality designed for user experience", section 3.2.
//!
//! Their rules are written for a space about zero, so bounds are kept here as distances from its first centre.

/// One bound, now and before its last change: the paper's u^t and u^(t-1).
#[derive(Clone, Copy, Debug, PartialEq)]
struct Bound {
    outer: f64,
    inner: f64,
}

#[derive(Clone, Debug)]
struct Axis {
    centre: f64,
    /// The lower and the upper.
    bounds: [Bound; 2],
}

#[derive(Clone, Debug)]
pub(super) struct Space {
    axes: Vec<Axis>,
    expanding: bool,
}

impl Space {
    pub fn new(ranges: &[[f64; 2]]) -> Space {
        let axis = |&[low, high]: &[f64; 2]| {
            let outer = 0.5 * (high - low);
            Axis { centre: low + outer, bounds: [Bound { outer, inner: 0.5 * outer }; 2] }
        };
        Space { axes: ranges.iter().map(axis).collect(), expanding: true }
    }

    pub fn range(&self, axis: usize) -> [f64; 2] {
        let Axis { centre, bounds: [lower, upper] } = self.axes[axis];
        [centre - lower.outer, centre + upper.outer]
    }

    /// Fits the space to the best point so far, and returns whether it changed. `both_sides` is the paper's
    /// improvement: when a bound moves in the shrinking stage, the opposite one is drawn in.
    pub fn adapt(&mut self, best: &[f64], both_sides: bool) -> bool {
        let mut changed = false;
        for (axis, x) in self.axes.iter_mut().zip(best) {
            let (side, distance) = (usize::from(*x >= axis.centre), (x - axis.centre).abs());
            if self.expanding {
                changed |= axis.bounds[side].expand(distance, side == 1);
            } else if axis.bounds[side].refine(distance) {
                changed = true;
                if both_sides {
                    let opposite = &mut axis.bounds[1 - side];
                    *opposite = Bound { outer: opposite.inner, inner: 0.6 * opposite.inner };
                }
            }
        }
        self.expanding &= changed;
        changed
    }
}

impl Bound {
    fn expand(&mut self, best: f64, is_upper: bool) -> bool {
        let is_tight = best > 0.5 * self.outer;
        if is_tight {
            *self = Bound { outer: 2.0 * if is_upper { best } else { self.outer }, inner: self.outer };
        }
        is_tight
    }

    fn refine(&mut self, best: f64) -> bool {
        let Bound { outer, inner } = *self;
        let middle = 0.5 * (inner + outer);
        *self = if best < inner {
            Bound { outer: inner, inner: 0.5 * inner }
        } else if best < 0.75 * inner + 0.25 * outer {
            // The paper's factor alone could put the inner bound outside the outer.
            Bound { outer: middle, inner: (1.2 * inner).min(middle) }
        } else if best > 0.25 * inner + 0.75 * outer {
            Bound { outer: 1.2 * best, inner: middle }
        } else {
            return false;
        };
        true
    }
}
