//! The memory map.

use std::ops::Range;

use lli_isa::LINE_BYTES;

use crate::Plan;

/// How deep calls may nest: the register file has this many windows of sixteen registers.
pub const LEVELS: u32 = 64;

lli_isa::numbered! {
    /// A part of the machine's memory. They lie in this order.
    Region {
        Rom = 0 "boot ROM",
        Weights = 1 "weight region",
        Code = 2 "code region",
        Cache = 3 "KV cache region",
        Activations = 4 "activation region",
        Log = 5 "log",
        Registers = 6 "register file",
        Control = 7 "control state",
        Receipt = 8 "receipt",
    }
}

lli_isa::numbered! {
    /// How large the regions are.
    Layout {
        Standard = 0 "standard",
        /// Weights, cache and activations take what they need, if that is more.
        Wide = 1 "wide",
    }
}

impl Region {
    /// Its size in the standard layout.
    pub const fn standard_bytes(self) -> usize {
        match self {
            Region::Rom => 64 << 10,
            Region::Weights => 960 << 10,
            Region::Code => 1 << 20,
            Region::Cache => 14 << 20,
            Region::Activations | Region::Log => 16 << 20,
            Region::Registers | Region::Receipt => 4 << 10,
            Region::Control => 256,
        }
    }

    /// The most lines that it may hold. In the wide layout, no sum of two such sizes overflows.
    pub fn most_lines(self, layout: Layout) -> u32 {
        match (layout, self) {
            (Layout::Wide, Region::Weights | Region::Cache | Region::Activations) => 1 << 30,
            _ => (self.standard_bytes() / LINE_BYTES) as u32,
        }
    }
}

impl Plan {
    /// The lines that the program has planned in a region.
    pub fn lines(&self, region: Region) -> u32 {
        match region {
            Region::Weights => self.weights,
            Region::Cache => self.cache,
            Region::Activations => self.activations,
            _ => 0,
        }
    }

    /// Each region with its addresses. A region starts on a page of 4 KiB.
    pub fn map(&self) -> impl Iterator<Item = (Region, Range<u64>)> {
        Region::ALL.iter().scan(0, |next: &mut u64, &region| {
            let start = *next;
            let end = start + (u64::from(self.lines(region)) * LINE_BYTES as u64).max(region.standard_bytes() as u64);
            *next = end.next_multiple_of(4096);
            Some((region, start..end))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_standard_map_is_fixed() {
        let map: Vec<_> = Plan::default().map().map(|(_, addresses)| (addresses.start, addresses.end - 1)).collect();
        let expected = [
            (0x0000_0000, 0x0000_FFFF),
            (0x0001_0000, 0x000F_FFFF),
            (0x0010_0000, 0x001F_FFFF),
            (0x0020_0000, 0x00FF_FFFF),
            (0x0100_0000, 0x01FF_FFFF),
            (0x0200_0000, 0x02FF_FFFF),
            (0x0300_0000, 0x0300_0FFF),
            (0x0300_1000, 0x0300_10FF),
            (0x0300_2000, 0x0300_2FFF),
        ];
        assert_eq!(map, expected);
    }
}
