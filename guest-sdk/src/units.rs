//! Times and sizes as a policy spells them. A test holds these equal to the host's own readers.

const DAY: i64 = 24 * 60;

/// Reads `30`, `4:00:00`, `2-0`, `90m`, `4h`, `2d` or `unlimited`. Seconds round up.
pub(crate) fn minutes(text: &str) -> Option<i64> {
    let text = text.trim().to_ascii_lowercase();
    if matches!(text.as_str(), "unlimited" | "infinite") {
        return Some(i64::MAX);
    }
    scaled(&text, &[("m", 1), ("min", 1), ("h", 60), ("d", DAY)]).or_else(|| clock(&text))
}

/// Reads `4096`, `4G`, `4GB` or `all`. Kilobytes round up.
pub(crate) fn megabytes(text: &str) -> Option<i64> {
    let text = text.trim().to_ascii_lowercase();
    if text == "all" {
        return Some(i64::MAX);
    }
    let short = text.strip_suffix("ib").or_else(|| text.strip_suffix('b')).unwrap_or(&text);
    let kilobytes = scaled(short, &[("k", 1), ("m", 1 << 10), ("g", 1 << 20), ("t", 1 << 30)]);
    digits(&text).or_else(|| Some(kilobytes?.checked_add(1023)? / 1024))
}

fn clock(text: &str) -> Option<i64> {
    let parts = text.split(['-', ':']).map(digits).collect::<Option<Vec<_>>>()?;
    let separators: String = text.matches(['-', ':']).collect();
    let seconds_each: &[i64] = match separators.as_str() {
        "" | ":" => &[60, 1],
        "::" => &[3600, 60, 1],
        "-" | "-:" | "-::" => &[60 * DAY, 3600, 60, 1],
        _ => return None,
    };
    let add = |sum: i64, (part, each): (&i64, &i64)| sum.checked_add(part.checked_mul(*each)?);
    Some(parts.iter().zip(seconds_each).try_fold(59, add)? / 60)
}

fn scaled(text: &str, units: &[(&str, i64)]) -> Option<i64> {
    units.iter().find_map(|(unit, scale)| digits(text.strip_suffix(unit)?.trim_end())?.checked_mul(*scale))
}

fn digits(text: &str) -> Option<i64> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}

#[cfg(test)]
mod tests {
    use jobweir_policy::syntax::units;

    #[test]
    fn every_spelling_of_up_to_four_pieces_reads_as_on_the_host() {
        let pieces =
            ["", "7", "61", ":", ":30", "-", "-2", " ", "m", "min", "H", "d", "K", "G", "t", "B", "iB"];
        let mut texts = vec![String::new()];
        for _ in 0..4 {
            texts = texts.iter().flat_map(|text| pieces.map(|piece| format!("{text}{piece}"))).collect();
        }
        texts.extend(["unlimited", "INFINITE", "all", "99999999999999999999"].map(String::from));
        for text in texts {
            assert_eq!(super::minutes(&text), units::minutes(&text), "{text:?}");
            assert_eq!(super::megabytes(&text), units::megabytes(&text), "{text:?}");
        }
    }
}
