//! Text whose every cell is one letter, or empty, as Arrow lays it out.

use super::{recode, vectorized};

/// Cells at a time.
const BLOCK: usize = 4096;

/// Some cells of text: each is the bytes of `data` between two neighbouring `offsets`.
pub struct Text<'a> {
    pub offsets: &'a [i64],
    pub data: &'a [u8],
    /// If any cell is null: a bit for each that is not, and the place of the first cell's bit.
    pub validity: Option<(&'a [u8], usize)>,
}

impl Text<'_> {
    /// Writes each cell's place in `letters`, which grows to hold them all, with 0 for the letter
    /// of a cell that is empty or null. False if any cell is longer than a byte.
    pub fn number_letters(&self, letters: &mut Vec<u8>, out: &mut [u8]) -> bool {
        assert_eq!(self.offsets.len(), out.len() + 1);
        let mut bytes = [0; BLOCK];
        for (out, first) in out.chunks_mut(BLOCK).zip((0..).step_by(BLOCK)) {
            let bytes = &mut bytes[..out.len()];
            if self
                .read(&self.offsets[first..=first + out.len()], bytes)
                .is_none()
            {
                return false;
            }
            self.clear_nulls(first, bytes);
            number(bytes, letters, out);
        }
        true
    }

    /// Writes each cell's one byte, which is ASCII, or 0 if it has none.
    fn read(&self, offsets: &[i64], out: &mut [u8]) -> Option<()> {
        let cells = || offsets.iter().zip(&offsets[1..]);
        let lengths = vectorized!(cells().fold(0, |all, (start, end)| all | (end - start)));
        let start = usize::try_from(offsets[0]).ok()?;
        let data = self.data.get(start..offsets[out.len()] as usize)?;
        let is_plain = vectorized!(
            data.iter()
                .fold(true, |all, byte| all & (1..128).contains(byte))
        );
        if !(0..=1).contains(&lengths) || !is_plain {
            return None;
        }
        if data.len() == out.len() {
            out.copy_from_slice(data);
        } else {
            for (out, (&first, &end)) in out.iter_mut().zip(cells()) {
                let next = data.get(first as usize - start).copied().unwrap_or(0);
                *out = next * (end - first) as u8;
            }
        }
        Some(())
    }

    /// For the cells from `first` on. A null may have any text under it.
    fn clear_nulls(&self, first: usize, bytes: &mut [u8]) {
        let Some((bits, start)) = self.validity else {
            return;
        };
        let places = start + first..start + first + bytes.len();
        let some = &bits[places.start / 8..places.end.div_ceil(8)];
        for (word, low) in some.chunks(8).zip((places.start / 8 * 8..).step_by(64)) {
            let mut nulls =
                (word.iter().rev()).fold(0u64, |all, &byte| all << 8 | u64::from(!byte));
            while nulls != 0 {
                let place = low + nulls.trailing_zeros() as usize;
                if places.contains(&place) {
                    bytes[place - places.start] = 0;
                }
                nulls &= nulls - 1;
            }
        }
    }
}

fn number(bytes: &[u8], letters: &mut Vec<u8>, out: &mut [u8]) {
    loop {
        out.copy_from_slice(bytes);
        recode(out, letters.iter().copied().zip(1..=u8::MAX));
        if vectorized!(out.iter().fold(true, |all, &place| all & (place > 0))) {
            return vectorized!(out.iter_mut().for_each(|place| *place -= 1));
        }
        for (byte, _) in bytes.iter().zip(&*out).filter(|&(_, &place)| place == 0) {
            if !letters.contains(byte) {
                letters.push(*byte);
            }
        }
    }
}
