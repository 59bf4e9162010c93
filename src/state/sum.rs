//! A sum of floats that is exact, so that neither order nor grouping changes its bits.

use crate::ranks::World;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

const BINS: usize = 64;

/// Fixed-point integers that span every exponent of `f64`, 32 exponents a bin, with room for 2^43 terms.
///
/// Adding `-x` takes `x` out again exactly, which is how an undone event leaves the measurements.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<(u8, String)>", into = "Vec<(u8, String)>")]
pub struct Sum([i128; BINS]);

impl Default for Sum {
    fn default() -> Sum {
        Sum([0; BINS])
    }
}

impl Sum {
    /// Infinities and NaN count as numbers just beyond the largest float.
    #[inline(always)]
    pub fn add(&mut self, x: f64) {
        let bits = x.to_bits();
        let exponent = (bits >> 52) as usize & 0x7ff;
        let digits = (bits & ((1 << 52) - 1) | u64::from(exponent != 0) << 52) as i64;
        let (signed, exponent) = (if x.is_sign_negative() { -digits } else { digits }, exponent.max(1));
        let bin = &mut self.0[exponent / 32];
        *bin = bin.wrapping_add(i128::from(signed) * i128::from(1i64 << (exponent % 32)));
    }

    pub fn merge(&mut self, other: &Sum) {
        for (bin, other) in self.0.iter_mut().zip(&other.0) {
            *bin = bin.wrapping_add(*other);
        }
    }

    /// The total, good to about one rounding.
    pub fn value(&self) -> f64 {
        // Carrying into signed digits first lets bins cancel exactly.
        let (mut carry, mut total) = (0i128, 0.0);
        for place in 0..BINS + 3 {
            carry += self.0.get(place).unwrap_or(&0);
            let digit = carry as i32;
            carry = (carry - i128::from(digit)) >> 32;
            total += libm::scalbn(f64::from(digit), 32 * place as i32 - 1075);
        }
        total
    }

    /// The total of `term` over `items`, on all cores if there are many.
    pub fn over<T: Sync>(items: &[T], term: impl Fn(&T) -> f64 + Sync) -> f64 {
        Sum::of(items, term).value()
    }

    /// The totals of some sums over all ranks.
    pub fn totals(world: World, sums: Vec<Sum>) -> Vec<f64> {
        world.reduce_each(sums, |sum, other| sum.merge(&other)).iter().map(Sum::value).collect()
    }

    pub fn of<T: Sync>(items: &[T], term: impl Fn(&T) -> f64 + Sync) -> Sum {
        Sum::in_chunks(items.len(), &|chunk| items[chunk].iter().map(&term).collect())
    }

    /// Not generic, so that the parallel machinery is compiled once for all sums.
    fn in_chunks(count: usize, part: &(dyn Fn(std::ops::Range<usize>) -> Sum + Sync)) -> Sum {
        const CHUNK: usize = 1 << 15;
        if count <= CHUNK {
            return part(0..count);
        }
        let merged = |mut sum: Sum, other: Sum| {
            sum.merge(&other);
            sum
        };
        let chunks =
            (0..count.div_ceil(CHUNK)).into_par_iter().map(|chunk| chunk * CHUNK..count.min((chunk + 1) * CHUNK));
        chunks.map(part).reduce(Sum::default, merged)
    }
}

impl FromIterator<f64> for Sum {
    fn from_iter<I: IntoIterator<Item = f64>>(terms: I) -> Sum {
        let mut sum = Sum::default();
        terms.into_iter().for_each(|x| sum.add(x));
        sum
    }
}

/// The stored form: the bins that are not zero, in decimal.
impl From<Sum> for Vec<(u8, String)> {
    fn from(sum: Sum) -> Self {
        (0..).zip(sum.0).filter(|&(_, bin)| bin != 0).map(|(place, bin)| (place, bin.to_string())).collect()
    }
}

impl TryFrom<Vec<(u8, String)>> for Sum {
    type Error = &'static str;

    fn try_from(bins: Vec<(u8, String)>) -> Result<Sum, Self::Error> {
        let mut sum = Sum::default();
        for (place, digits) in bins {
            *sum.0.get_mut(usize::from(place)).ok_or("a sum has no such bin")? =
                digits.parse().map_err(|_| "a sum's bin is no integer")?;
        }
        Ok(sum)
    }
}

#[cfg(test)]
mod tests {
    use super::Sum;

    #[test]
    fn terms_that_cancel_leave_the_small_one_exactly() {
        for small in [1.0, -0.1, 5e-324, 1e-200, 12345.678] {
            let sum: Sum = [1e300, small, 3e17, -1e300, -1e17, -2e17].into_iter().collect();
            assert_eq!(sum.value(), small);
        }
    }

    #[test]
    fn a_million_tenths_round_once() {
        assert_eq!(Sum::over(&vec![0.1; 1_000_000], |&x| x), 100_000.0);
    }

    #[test]
    fn a_sum_is_stored_whole() {
        let sum: Sum = [1e300, -0.1, 7.0].into_iter().collect();
        assert_eq!(serde_json::from_str::<Sum>(&serde_json::to_string(&sum).unwrap()).unwrap(), sum);
    }
}
