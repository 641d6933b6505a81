//! The canonical bytes of number literals: one spelling for each value, at any length.
//!
//! Each function appends to `out`. Digits may hold `_` separators.

use num_bigint::{BigInt, BigUint};

/// Past this many digits, a change of radix is slow enough to stall a run.
const MOST_DIGITS: usize = 100_000;

/// An integer's magnitude, big-endian, with no leading zero byte. `None` if a digit is not of the radix.
pub fn integer(digits: &str, radix: u32, out: &mut Vec<u8>) -> Option<()> {
    let values = || digits.chars().filter(|&c| c != '_').map(|c| c.to_digit(radix));
    let small = values().try_fold(0u64, |sum, digit| sum.checked_mul(radix.into())?.checked_add(digit?.into()));
    if let Some(value) = small {
        out.extend_from_slice(&value.to_be_bytes()[value.leading_zeros() as usize / 8..]);
        return Some(());
    }
    let values = values().map(|digit| Some(digit? as u8)).collect::<Option<Vec<u8>>>()?;
    if values.len() > MOST_DIGITS && !radix.is_power_of_two() {
        // No magnitude starts with a zero byte, so this form can only differ from the others.
        out.push(0);
        out.extend(values.iter().skip_while(|&&digit| digit == 0));
    } else {
        out.extend(BigUint::from_radix_be(&values, radix)?.to_bytes_be());
    }
    Some(())
}

/// The IEEE 754 bits of a double, big-endian, with one NaN and one zero.
pub fn double(value: f64) -> [u8; 8] {
    const NAN: u64 = 0x7FF8_0000_0000_0000;
    let bits = if value.is_nan() { NAN } else { (value + 0.0).to_bits() };
    bits.to_be_bytes()
}

/// The exact value of a decimal float such as `1_0.50e-3`: its significant digits, `e`, and a power of ten.
pub fn decimal(literal: &str, out: &mut Vec<u8>) -> Option<()> {
    let (digits, scale, exponent) = split(literal, ['e', 'E'])?;
    digits.bytes().all(|digit| digit.is_ascii_digit()).then_some(())?;
    write_scaled(&digits, exponent - scale, out);
    Some(())
}

/// The exact value of a hexadecimal float such as `1.8p3`, given without its `0x`, in the form of [`decimal`].
pub fn hexadecimal(literal: &str, out: &mut Vec<u8>) -> Option<()> {
    let (digits, scale, exponent) = split(literal, ['p', 'P'])?;
    let mantissa = BigUint::parse_bytes(digits.as_bytes(), 16)?;
    let exponent = exponent - 4 * scale;
    match i16::try_from(&exponent) {
        Ok(power) if digits.len() <= MOST_DIGITS => {
            // m / 2^n = m * 5^n / 10^n
            let factor = BigUint::from(if power < 0 { 5u8 } else { 2 }).pow(power.unsigned_abs().into());
            write_scaled(&(mantissa * factor).to_string(), power.min(0).into(), out);
        }
        _ => out.extend_from_slice(format!("{mantissa:x}p{exponent}").as_bytes()),
    }
    Some(())
}

/// The digits without their point, how many stood after it, and the exponent.
fn split(literal: &str, marker: [char; 2]) -> Option<(String, usize, BigInt)> {
    let literal = literal.replace('_', "");
    let (mantissa, exponent) = literal.split_once(marker).unwrap_or((&literal, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    (exponent.len() <= MOST_DIGITS).then_some(())?;
    Some((format!("{whole}{fraction}"), fraction.len(), exponent.parse().ok()?))
}

fn write_scaled(digits: &str, exponent: BigInt, out: &mut Vec<u8>) {
    let digits = digits.trim_start_matches('0');
    let significant = digits.trim_end_matches('0');
    if !significant.is_empty() {
        let exponent = exponent + (digits.len() - significant.len());
        out.extend_from_slice(format!("{significant}e{exponent}").as_bytes());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes(write: impl FnOnce(&mut Vec<u8>) -> Option<()>) -> Vec<u8> {
        let mut out = Vec::new();
        write(&mut out).unwrap();
        out
    }

    #[test]
    fn integers_ignore_radix_and_separators() {
        assert_eq!(bytes(|out| integer("2_56", 10, out)), [1, 0]);
        assert_eq!(bytes(|out| integer("00", 8, out)), []);
        assert_eq!(
            bytes(|out| integer("1_0000_0000_0000_0001", 16, out)),
            bytes(|out| integer("18446744073709551617", 10, out))
        );
        assert_eq!(integer("19", 8, &mut Vec::new()), None);
    }

    #[test]
    fn floats_are_exact() {
        assert_eq!(bytes(|out| decimal("1_000.0", out)), b"1e3");
        assert_eq!(bytes(|out| decimal(".0250E+2", out)), b"25e-1");
        assert_eq!(bytes(|out| decimal("0.0e7", out)), b"");
        assert_eq!(bytes(|out| decimal("1.00000000000000000001", out)), b"100000000000000000001e-20");
        assert_eq!(bytes(|out| hexadecimal("1.4p1", out)), b"25e-1");
        assert_eq!(bytes(|out| hexadecimal("5p+1", out)), b"1e1");
    }

    #[test]
    fn doubles_have_one_zero_and_one_nan() {
        assert_eq!(double(-0.0), double(0.0));
        assert_eq!(double(-f64::NAN), double(f64::NAN));
        assert_eq!(double(1.0), [0x3F, 0xF0, 0, 0, 0, 0, 0, 0]);
    }
}
