//! Attention of one position over a cache, with the softmax taken block by block (Milakov and Gimelshein,
//! 2018), so that the scores need no memory that grows with the context.

use super::floats::{Stored, dot, exp, sum};
use super::{share, simd};

const BLOCK: usize = 64;

/// `keys` holds just the positions that are seen. Each position has `groups` heads of `width` floats.
pub(crate) fn attend<K: Stored, V: Stored>(
    out: &mut [f32],
    queries: &[f32],
    keys: &[K],
    values: &[V],
    groups: usize,
    width: usize,
) {
    let (stride, heads_in_group) = (groups * width, queries.len() / width / groups);
    share(out, width, 4 * keys.len() * heads_in_group, |first, out| {
        for (head, out) in (first..).zip(out.chunks_exact_mut(width)) {
            let (query, start) = (&queries[head * width..][..width], head / heads_in_group * width);
            simd(
                #[inline(always)]
                || one_head(out, query, &keys[start..], &values[start..], stride),
            );
        }
    });
}

#[inline(always)]
fn one_head<K: Stored, V: Stored>(out: &mut [f32], query: &[f32], keys: &[K], values: &[V], stride: usize) {
    let (width, scale) = (query.len(), (query.len() as f32).sqrt().recip());
    let (mut most, mut total) = (f32::MIN, 0.0);
    out.fill(0.0);
    for (keys, values) in keys.chunks(BLOCK * stride).zip(values.chunks(BLOCK * stride)) {
        let mut scores = [f32::NEG_INFINITY; BLOCK];
        let (before, count) = (most, keys.len().div_ceil(stride));
        for (position, score) in scores[..count].iter_mut().enumerate() {
            // The values are wanted next.
            for line in (0..width).step_by(64 / size_of::<V>()) {
                prefetch_index::prefetch_index(values, position * stride + line);
            }
            *score = dot(query, &keys[position * stride..][..width], 16 * stride) * scale;
        }
        most = scores.iter().copied().fold(most, f32::max);
        for score in &mut scores {
            *score = exp(*score - most);
        }
        // What came before was weighed against a lower maximum.
        let shrink = exp(before - most);
        total = total * shrink + sum(&scores);
        let block = Block { shrink, scores: &scores[..count], values, stride };
        let done = block.mix::<64>(out, 0);
        let done = block.mix::<16>(out, done);
        block.mix::<1>(out, done);
    }
    for out in out {
        *out /= total;
    }
}

struct Block<'b, V> {
    shrink: f32,
    scores: &'b [f32],
    values: &'b [V],
    stride: usize,
}

impl<V: Stored> Block<'_, V> {
    /// Adds the weighed values to a head from some place on, `N` floats at a time, which stay in registers.
    /// Returns how far it got.
    #[inline(always)]
    fn mix<const N: usize>(&self, out: &mut [f32], mut start: usize) -> usize {
        for out in out[start..].as_chunks_mut::<N>().0 {
            let mut sums = *out;
            for sum in &mut sums {
                *sum *= self.shrink;
            }
            for (position, score) in self.scores.iter().enumerate() {
                let value = &self.values[position * self.stride + start..][..N];
                for lane in 0..N {
                    sums[lane] = score.mul_add(value[lane].widen(), sums[lane]);
                }
            }
            (*out, start) = (sums, start + N);
        }
        start
    }
}
