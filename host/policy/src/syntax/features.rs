//! Feature expressions, as `--constraint` takes them. Slurm reads `&` and `|` from left to right, with no
//! precedence between them, and a comma is an `&`.

use std::collections::BTreeSet;

use super::{cut, split_at_any, trim};

/// The names in an expression, without their counts.
pub fn names(expression: &str) -> impl Iterator<Item = &str> {
    split_at_any(expression, is_operator).map(without_count).filter(|name| !name.is_empty())
}

/// Whether the job cannot run without a node that has this feature.
pub fn demands(expression: &str, name: &str) -> bool {
    let is_sign = |byte| byte == b',' || byte == b'&';
    if !name.is_empty() && expression.bytes().all(|byte| byte.is_ascii_alphanumeric() || is_sign(byte)) {
        // Plain names that are all wanted, as most jobs have them.
        return split_at_any(expression, is_sign).any(|word| word == name);
    }
    expression.contains(name) && fails_without(expression, |word| without_count(word) == name)
}

/// Whether a job with this expression can get a node that has these features. A count, as in `knl*4`, is met by
/// some of the job's nodes, so it rules none out.
pub fn allows(expression: &str, has: impl Fn(&str) -> bool) -> bool {
    expression.contains(")*") || !fails_without(expression, |word| !word.contains('*') && !has(trim(word)))
}

/// The fewest nodes that the counts in an expression call for, and the most.
pub fn counted_nodes(expression: &str) -> (i64, i64) {
    let count = |rest: &str| split_at_any(rest, is_operator).next()?.trim().parse::<i64>().ok();
    let counts = expression.split('*').skip(1).filter_map(count);
    let (largest, sum) =
        counts.fold((0, 0), |(largest, sum), count| (count.max(largest), count.saturating_add(sum)));
    (if expression.contains('[') && !expression.contains('|') { sum } else { largest }, sum)
}

/// The expression ANDed with `new`, leaving out what it already demands of every node.
pub fn add(expression: &str, new: &str) -> String {
    let terms: Vec<String> = match has_outer_or(new) {
        true => vec![format!("({new})")],
        false if new.contains(['(', '[']) => vec![new.to_owned()],
        false => new.split(['&', ',']).map(|name| name.trim().to_owned()).collect(),
    };
    terms.iter().filter(|term| !term.is_empty()).fold(expression.to_owned(), |sum, term| {
        let is_last_group = term.ends_with([')', ']'])
            && sum
                .strip_suffix(term.as_str())
                .is_some_and(|rest| rest.is_empty() || rest.ends_with(['&', ',']));
        // Slurm overlooks an operator at the end, but not two in a row.
        let old = sum.trim_end_matches(['&', ',', '|']);
        if old.is_empty() {
            term.clone()
        } else if is_last_group || fails_without(&sum, |word| word.trim() == term) {
            sum
        } else if has_outer_or(old) && !old.contains(['(', '[', '*']) {
            format!("({old})&{term}")
        } else {
            // Slurm allows no brackets round brackets or counts, and the last operator binds all before it.
            format!("{old}&{term}")
        }
    })
}

/// The expression without some names, and without the operators and brackets that this leaves empty.
pub fn remove(expression: &str, unwanted: impl Fn(&str) -> bool) -> String {
    if !names(expression).any(&unwanted) {
        return expression.to_owned();
    }
    let mut kept: Vec<&str> = Vec::new();
    let is_sign = |token: Option<&&str>| matches!(token, Some(&("&" | "," | "|")));
    let is_opening = |token: Option<&&str>| matches!(token, None | Some(&("(" | "[")));
    for token in tokens(expression).chain([""]) {
        let closes = matches!(token, ")" | "]" | "");
        if (closes || is_sign(Some(&token))) && is_sign(kept.last()) {
            kept.pop();
        }
        match token {
            ")" | "]" if is_opening(kept.last()) => drop(kept.pop()),
            "&" | "," | "|" if is_opening(kept.last()) => {}
            // The count of a group that is gone.
            _ if token.starts_with('*') && (is_opening(kept.last()) || is_sign(kept.last())) => {}
            _ if !token.bytes().any(is_operator) && unwanted(without_count(token)) => {}
            _ => kept.push(token),
        }
    }
    kept.concat()
}

/// Whether two expressions differ only in spelling.
pub fn same(a: &str, b: &str) -> bool {
    if a.contains(['|', '(', '[']) || b.contains(['|', '(', '[']) {
        return a.replace(',', "&") == b.replace(',', "&");
    }
    a.split(['&', ',']).collect::<BTreeSet<_>>() == b.split(['&', ',']).collect()
}

/// Whether the expression is false where the words picked out are false and all others are true.
fn fails_without(expression: &str, is_missing: impl Fn(&str) -> bool) -> bool {
    let mut outer = Vec::new();
    let (mut holds, mut is_or) = (true, false);
    for token in tokens(expression) {
        let operand = match token {
            "&" | "," | "|" => {
                is_or = token == "|";
                continue;
            }
            "(" | "[" => {
                outer.push((holds, is_or));
                (holds, is_or) = (true, false);
                continue;
            }
            ")" | "]" => {
                let inner = holds;
                (holds, is_or) = outer.pop().unwrap_or((true, false));
                inner
            }
            count if count.starts_with('*') => continue,
            word => !is_missing(word),
        };
        holds = if is_or { holds || operand } else { holds && operand };
    }
    !holds && outer.is_empty()
}

pub(crate) fn has_outer_or(expression: &str) -> bool {
    let mut depth = 0_i64;
    expression.chars().any(|letter| {
        depth += i64::from(matches!(letter, '(' | '[')) - i64::from(matches!(letter, ')' | ']'));
        depth == 0 && letter == '|'
    })
}

fn tokens(expression: &str) -> impl Iterator<Item = &str> {
    let mut rest = expression;
    let pieces = std::iter::from_fn(move || {
        let end = rest.bytes().position(is_operator).map_or(rest.len(), |at| at.max(1));
        let token;
        (token, rest) = rest.split_at(end);
        (end > 0).then_some(token)
    });
    pieces.filter(|token| !trim(token).is_empty())
}

fn is_operator(byte: u8) -> bool {
    matches!(byte, b'&' | b',' | b'|' | b'(' | b')' | b'[' | b']')
}

fn without_count(word: &str) -> &str {
    trim(cut(word, b'*').0)
}
