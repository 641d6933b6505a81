//! What the kernels are made of. Each is free of branches and calls, so that a loop over it vectorizes.

use half::{bf16, f16};

const LANES: usize = 16;

/// A type that floats are stored in.
pub(crate) trait Stored: Copy + Sync {
    fn widen(self) -> f32;
}

impl Stored for f32 {
    #[inline(always)]
    fn widen(self) -> f32 {
        self
    }
}

impl Stored for bf16 {
    #[inline(always)]
    fn widen(self) -> f32 {
        f32::from_bits(u32::from(self.to_bits()) << 16)
    }
}

impl Stored for f16 {
    #[inline(always)]
    fn widen(self) -> f32 {
        const ONE: u32 = 1 << 23;
        let bits = u32::from(self.to_bits());
        let (sign, moved) = ((bits & 0x8000) << 16, (bits & 0x7FFF) << 13);
        // A subnormal is read with a leading one, which is then taken away.
        let small = (f32::from_bits(moved + 113 * ONE) - f32::from_bits(113 * ONE)).to_bits();
        let large = moved + if moved >= 31 * ONE { 224 * ONE } else { 112 * ONE };
        f32::from_bits(sign | if moved < ONE { small } else { large })
    }
}

/// It also asks for the memory so many floats `ahead` of `y`, since the processor's own prefetch stops at
/// the end of a page.
#[inline(always)]
pub(super) fn dot<S: Stored>(x: &[f32], y: &[S], ahead: usize) -> f32 {
    let mut lanes = [0.0f32; LANES];
    let ((x, x_rest), (y, y_rest)) = (x.as_chunks::<LANES>(), y.as_chunks::<LANES>());
    for (x, y) in x.iter().zip(y) {
        prefetch_index::prefetch_index(y, ahead);
        for lane in 0..LANES {
            lanes[lane] = x[lane].mul_add(y[lane].widen(), lanes[lane]);
        }
    }
    let mut total = fold(lanes);
    for (x, y) in x_rest.iter().zip(y_rest) {
        total = x.mul_add(y.widen(), total);
    }
    total
}

#[inline(always)]
pub(super) fn sum(x: &[f32]) -> f32 {
    let (mut lanes, (chunks, rest)) = ([0.0f32; LANES], x.as_chunks::<LANES>());
    for chunk in chunks {
        lanes = std::array::from_fn(|lane| lanes[lane] + chunk[lane]);
    }
    rest.iter().fold(fold(lanes), |total, x| total + x)
}

#[inline(always)]
fn fold(lanes: [f32; LANES]) -> f32 {
    // If the compiler sees these narrow sums, it narrows the loop that feeds them to match.
    let lanes = std::hint::black_box(lanes);
    let half: [f32; 8] = std::array::from_fn(|lane| lanes[lane] + lanes[lane + 8]);
    let quarter: [f32; 4] = std::array::from_fn(|lane| half[lane] + half[lane + 4]);
    (quarter[0] + quarter[2]) + (quarter[1] + quarter[3])
}

/// eˣ = 2ⁿ·eʳ, with eʳ from its Taylor series. It is 0 below −87, and stays finite above 88.
#[inline(always)]
pub(super) fn exp(x: f32) -> f32 {
    /// Adding this rounds a float to an integer, which its lowest bits then hold.
    const ROUND: f32 = (3 << 22) as f32;
    /// What the nearest float to ln 2 lacks.
    const LN_2_REST: f32 = (std::f64::consts::LN_2 - std::f32::consts::LN_2 as f64) as f32;
    let bounded = x.clamp(-87.0, 88.0);
    let rounded = bounded.mul_add(std::f32::consts::LOG2_E, ROUND);
    let n = rounded - ROUND;
    let r = n.mul_add(-LN_2_REST, n.mul_add(-std::f32::consts::LN_2, bounded));
    let mut series = 1.0f32 / 5040.0;
    for factorial in [720.0f32, 120.0, 24.0, 6.0, 2.0, 1.0, 1.0] {
        series = series.mul_add(r, factorial.recip());
    }
    let power = f32::from_bits(rounded.to_bits().wrapping_add(127) << 23);
    if x < -87.0 { 0.0 } else { series * power }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_half_float_widens_exactly() {
        for bits in 0..=u16::MAX {
            let (half, brain) = (f16::from_bits(bits), bf16::from_bits(bits));
            for (ours, theirs) in [(half.widen(), half.to_f32()), (brain.widen(), brain.to_f32())] {
                assert!(ours.to_bits() == theirs.to_bits() || ours.is_nan() && theirs.is_nan(), "{bits:#x}");
            }
        }
    }

    #[test]
    fn exp_is_as_good_as_a_float() {
        for x in (-87_000..88_000).map(|step| step as f32 / 1000.0) {
            assert!((f64::from(exp(x)) / f64::from(x).exp() - 1.0).abs() < 2e-7, "{x}");
        }
        assert_eq!(exp(f32::NEG_INFINITY), 0.0);
        assert!(exp(f32::NAN).is_nan());
    }
}
