//! Sums over replications that do not depend on how they were divided into blocks.

/// A tally counts in units of 2 to the minus this. The fourth power of 2 then just fits 64 bits.
pub const TALLY_BITS: u32 = 58;

/// The sums of the first four powers of values between -2 and 2.
///
/// Each power is rounded to a whole number of units, so the sums add exactly and in any order.
pub fn power_sums(values: impl Iterator<Item = f64>) -> [i128; 4] {
    values.fold([0; 4], |mut sums, value| {
        let mut power = (1u64 << TALLY_BITS) as f64;
        for sum in &mut sums {
            power *= value;
            *sum += i128::from(power as i64);
        }
        sums
    })
}
