//! The cells that only a log has. An error says what was expected.

use lagstorm_scenario::table::Expected;

/// Spreadsheets give whole numbers decimals, or separate their thousands.
pub(super) fn whole(text: &str) -> Result<u64, Expected> {
    let plain = || {
        let digits = [".0", ".00", ",0", ",00"]
            .iter()
            .find_map(|zeros| text.strip_suffix(zeros))
            .unwrap_or(text);
        let mut groups = digits.split([',', ' ', '\u{a0}', '\u{202f}']);
        let first = groups.next()?.to_owned();
        groups.try_fold(first, |all, group| (group.len() == 3).then(|| all + group))?.parse().ok()
    };
    let in_hex = || u64::from_str_radix(text.strip_prefix("0x")?, 16).ok();
    text.parse().ok().or_else(in_hex).or_else(plain).ok_or("a whole number")
}

pub(super) fn bytes(text: &str, out: &mut Vec<u8>) -> Result<(), Expected> {
    let digits = text.strip_prefix("0x").unwrap_or(text).replace([':', ' '], "");
    out.resize(digits.len() / 2, 0);
    let fits = out.len() <= u16::MAX.into();
    hex::decode_to_slice(digits, out).ok().filter(|()| fits).ok_or("at most 65,535 bytes in hex")
}
