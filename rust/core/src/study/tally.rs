//! Sums over replications that do not depend on how they were divided into blocks.

/// A tally counts in units of 2 to the minus this.
pub const TALLY_BITS: u32 = 58;

/// How many of the values are not NaN, and the sums of their first four powers.
///
/// Each power is rounded to a whole number of units, so the sums add exactly and in any order.
/// They have room for 2²⁵ values below 2¹¹.
pub fn power_sums(values: impl Iterator<Item = f64>) -> (usize, [i128; 4]) {
    let mut count = 0;
    let mut sums = [0; 4];
    for value in values.filter(|value| !value.is_nan()) {
        let mut power = (1u64 << TALLY_BITS) as f64;
        for sum in &mut sums {
            power *= value;
            // The processor has an instruction for the narrow conversion alone. It holds the
            // powers of a value up to 2.
            *sum += if value.abs() <= 2.0 {
                i128::from(power as i64)
            } else {
                power as i128
            };
        }
        count += 1;
    }
    (count, sums)
}
