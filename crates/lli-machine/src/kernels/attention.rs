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
        for (score, key) in scores.iter_mut().zip(keys.chunks(stride)) {
            *score = dot(query, &key[..width]) * scale;
            most = most.max(*score);
        }
        for score in &mut scores {
            *score = exp(*score - most);
        }
        // What came before was weighed against a lower maximum.
        let shrink = exp(before - most);
        total = total * shrink + sum(&scores);
        for out in out.iter_mut() {
            *out *= shrink;
        }
        for (score, value) in scores[..count].iter().zip(values.chunks(stride)) {
            for (out, value) in out.iter_mut().zip(value) {
                *out = score.mul_add(value.widen(), *out);
            }
        }
    }
    for out in out {
        *out /= total;
    }
}
