//! Rotary position embedding. Element `i` of a row's first half turns with element `i` of its second.

use std::io;

use bytemuck::cast_slice_mut;
use lli_image::Lines;
use lli_isa::LINE_BYTES;

/// The last angles that were used. Every layer of a model asks for the same ones.
pub(crate) struct Rotation {
    /// The sines, and then the cosines.
    table: Lines,
    /// The width, the position and the base that they are for.
    angles: Option<(usize, u32, f32)>,
}

impl Rotation {
    pub fn new(most_width: usize) -> io::Result<Rotation> {
        Ok(Rotation {
            table: Lines::zeroed((most_width * size_of::<f32>()).div_ceil(LINE_BYTES) as u32)?,
            angles: None,
        })
    }

    pub fn apply(&mut self, out: &mut [f32], x: &[f32], width: usize, position: u32, base: f32) {
        let half = width / 2;
        let (sines, cosines) = cast_slice_mut::<_, f32>(&mut self.table)[..width].split_at_mut(half);
        if self.angles.replace((width, position, base)) != self.angles {
            for (pair, (sine, cosine)) in sines.iter_mut().zip(cosines.iter_mut()).enumerate() {
                (*sine, *cosine) = (position as f32 * base.powf(pair as f32 / half as f32).recip()).sin_cos();
            }
        }
        for (out, x) in out.chunks_exact_mut(width).zip(x.chunks_exact(width)) {
            let ((out_first, out_second), (first, second)) = (out.split_at_mut(half), x.split_at(half));
            for pair in 0..half {
                out_first[pair] = first[pair] * cosines[pair] - second[pair] * sines[pair];
                out_second[pair] = second[pair] * cosines[pair] + first[pair] * sines[pair];
            }
        }
    }
}
