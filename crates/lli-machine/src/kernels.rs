//! The arithmetic on tensors.
//!
//! Kernels are plain loops over lanes, which [`simd`] has the compiler vectorize for the processor at hand.
//! Sums keep one order and use fused multiply-add, so neither the vector width nor the threads change a bit.

mod attention;
mod floats;
mod rotation;

use rayon::prelude::*;

pub(crate) use attention::attend;
use floats::{Stored, dot, exp, sum};
pub(crate) use rotation::Rotation;

/// Below this many multiplications, handing work to another thread costs more than it saves.
const SHARED_WORK: usize = 1 << 16;
/// How far ahead weights are fetched.
const AHEAD_BYTES: usize = 8192;

/// Runs a closure, compiled for the widest vectors that this processor has.
#[inline(always)]
fn simd<R>(work: impl FnMut() -> R) -> R {
    // Pulp takes closures too, but calls them through a shim that may not be inlined, and then has no SIMD.
    struct Inlined<F>(F);
    impl<R, F: FnMut() -> R> pulp::WithSimd for Inlined<F> {
        type Output = R;

        #[inline(always)]
        fn with_simd<S: pulp::Simd>(mut self, _: S) -> R {
            self.0()
        }
    }
    pulp::Arch::new().dispatch(Inlined(work))
}

/// Calls `part` with each thread's share of some rows of `width` floats, and the number of its first row.
fn share(out: &mut [f32], width: usize, work: usize, part: impl Fn(usize, &mut [f32]) + Sync) {
    let threads = rayon::current_num_threads().min(work / SHARED_WORK);
    if threads <= 1 {
        return part(0, out);
    }
    let rows = (out.len() / width).div_ceil(threads);
    out.par_chunks_mut(rows * width).enumerate().with_max_len(1).for_each(|(number, out)| part(number * rows, out));
}

/// Multiplies each row of `x` by each row of `weights`. The rows have `width` floats.
pub(crate) fn project<S: Stored>(out: &mut [f32], x: &[f32], weights: &[S], width: usize) {
    for (out, x) in out.chunks_exact_mut(weights.len() / width).zip(x.chunks_exact(width)) {
        share(out, 1, weights.len(), |first, out| {
            simd(
                #[inline(always)]
                || {
                    for (out, row) in out.iter_mut().zip(weights[first * width..].chunks_exact(width)) {
                        *out = dot(x, row, AHEAD_BYTES / size_of::<S>());
                    }
                },
            );
        });
    }
}

pub(crate) fn rms_norm<S: Stored>(out: &mut [f32], x: &[f32], weights: &[S], epsilon: f32) {
    simd(
        #[inline(always)]
        || {
            for (out, x) in out.chunks_exact_mut(weights.len()).zip(x.chunks_exact(weights.len())) {
                let scale = (dot(x, x, 0) / x.len() as f32 + epsilon).sqrt().recip();
                for ((out, x), weight) in out.iter_mut().zip(x).zip(weights) {
                    *out = x * scale * weight.widen();
                }
            }
        },
    );
}

/// Combines `x` with `y`, which is repeated as often as it takes. `x` may be a single float instead.
pub(crate) fn combine<S: Stored>(out: &mut [f32], x: &[f32], y: &[S], with: impl Fn(f32, f32) -> f32) {
    if let [x] = *x {
        return map(out, y, |y| with(x, y));
    }
    simd(
        #[inline(always)]
        || {
            for (out, x) in out.chunks_exact_mut(y.len()).zip(x.chunks_exact(y.len())) {
                for ((out, &x), y) in out.iter_mut().zip(x).zip(y) {
                    *out = with(x, y.widen());
                }
            }
        },
    );
}

pub(crate) fn widen<S: Stored>(out: &mut [f32], x: &[S]) {
    map(out, x, |x| x);
}

pub(crate) fn silu(out: &mut [f32], x: &[f32]) {
    map(
        out,
        x,
        #[inline(always)]
        |x| x / (1.0 + exp(-x)),
    );
}

fn map<S: Stored>(out: &mut [f32], x: &[S], with: impl Fn(f32) -> f32) {
    simd(
        #[inline(always)]
        || {
            for (out, x) in out.iter_mut().zip(x) {
                *out = with(x.widen());
            }
        },
    );
}

pub(crate) fn softmax(out: &mut [f32], x: &[f32], width: usize) {
    for (out, x) in out.chunks_exact_mut(width).zip(x.chunks_exact(width)) {
        let most = x[argmax(x) as usize];
        map(
            out,
            x,
            #[inline(always)]
            |x| exp(x - most),
        );
        let total = sum(out);
        out.iter_mut().for_each(|out| *out /= total);
    }
}

/// The first place of the greatest float. A NaN is never that, unless all are.
pub(crate) fn argmax(x: &[f32]) -> u32 {
    simd(
        #[inline(always)]
        || {
            let most = x.iter().copied().fold(f32::NEG_INFINITY, f32::max);
            x.iter().position(|&x| x == most).unwrap_or(0) as u32
        },
    )
}

pub(crate) fn transpose(out: &mut [f32], x: &[f32], rows: usize, columns: usize) {
    for (out, x) in out.chunks_exact_mut(rows * columns).zip(x.chunks_exact(rows * columns)) {
        for (column, out) in out.chunks_exact_mut(rows).enumerate() {
            out.iter_mut().zip(x[column..].iter().step_by(columns)).for_each(|(out, &x)| *out = x);
        }
    }
}
