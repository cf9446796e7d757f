//! Lists of generic resources and licences: `gpu:v100:2,craynetwork:1`.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::units::UNLIMITED;
use super::{cut, split_at_any, trim};

/// One member of a list: `name[:type][:count]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Term<'a> {
    /// The term as it was typed, without a `gres:` or `gres/` prefix.
    pub text: &'a str,
    /// The name by which a policy writes it.
    pub name: &'a str,
    /// The type, if one was given.
    pub model: Option<&'a str>,
    /// The count; 1 if none was given.
    pub count: i64,
}

/// The terms of a list. Newer releases let licences be alternatives (`a|b`); each counts as asked for.
pub fn terms(list: &str) -> impl Iterator<Item = Term<'_>> {
    texts(list).map(Term::of)
}

fn texts(list: &str) -> impl Iterator<Item = &str> {
    split_at_any(list, |byte| matches!(byte, b',' | b';' | b'|'))
        .map(without_prefix)
        .filter(|text| !text.is_empty())
}

impl<'a> Term<'a> {
    fn of(text: &'a str) -> Self {
        let last_sign = text.bytes().rposition(|byte| byte == b':' || byte == b'=');
        let (head, count) = match last_sign.map(|at| (&text[..at], quantity(&text[at + 1..]))) {
            Some((head, Some(count))) => (head, count),
            _ => (text, 1),
        };
        let (name, model) = cut(head, b':');
        Self { text, name, model: model.filter(|model| !model.is_empty()), count }
    }
}

/// A term without the prefix that Slurm's clients put before a generic resource.
pub fn without_prefix(term: &str) -> &str {
    let term = trim(term);
    term.strip_prefix("gres:").or_else(|| term.strip_prefix("gres/")).unwrap_or(term)
}

/// What follows the prefix in a term of Slurm's own list, unless Slurm skips the term for lack of one. It finds
/// the prefix anywhere in a term, and from 23.11 needs only its letters.
pub fn after_prefix<'a>(term: &'a str, prefix: &str) -> Option<&'a str> {
    if term.starts_with("license") {
        return Some(term);
    }
    let found = term.split_once(prefix.trim_end_matches('/'));
    let rest = found.map(|(_, rest)| rest.strip_prefix(['/', ':']).unwrap_or(rest));
    // Such as `fs/disk`, which is no generic resource, but which Slurm does read.
    let has_own_type = term.split_once('/').is_some_and(|(head, _)| !head.contains([':', '=']));
    rest.or((has_own_type && !term.contains("gres")).then_some(term))
}

/// A list of generic resources as Slurm allocates it, if that is shorter. Of the terms with one name and type, the
/// last that is not zero holds.
pub fn without_repeats(list: &str) -> Option<String> {
    let mut kept = indexmap::IndexMap::new();
    let mut has_repeat = false;
    for term in list.split(',').map(without_prefix).filter(|text| !text.is_empty()).map(Term::of) {
        // Licences per task add up.
        let key = (term.name, term.model, term.name.starts_with("license").then_some(kept.len()));
        let is_repeat = kept.contains_key(&key);
        has_repeat |= is_repeat;
        if term.count > 0 || !is_repeat {
            kept.insert(key, term);
        }
    }
    has_repeat.then(|| append("", kept.into_values()))
}

/// The count in a list of CPUs or of memory for each GPU, where repeats are likewise dropped. Of several types, it
/// is the highest.
pub fn per_gpu(list: &str) -> Option<i64> {
    let shorter = without_repeats(list);
    terms(shorter.as_deref().unwrap_or(list)).filter(|term| term.name == "gpu").map(|term| term.count).max()
}

/// How many of a resource a list asks for. `name` may be `name:type`. Types add up, and so do repeats, which only
/// a list of licences still has when a policy reads it.
pub fn count(list: &str, name: &str) -> i64 {
    let (name, model) = cut(name, b':');
    texts(list)
        .filter(|text| text.starts_with(name))
        .map(Term::of)
        .filter(|term| term.name == name && (model.is_none() || term.model == model))
        .fold(0, |sum: i64, term| sum.saturating_add(term.count))
}

/// Whether a test holds for some way to call a member: its name, its name and type, or the whole term.
pub fn any_member(list: &str, mut test: impl FnMut(&str) -> bool) -> bool {
    terms(list).filter(|term| term.count > 0).any(|term| {
        let typed = term.model.and_then(|model| term.text.get(..term.name.len() + 1 + model.len()));
        test(term.name) || typed.is_some_and(&mut test) || (term.text != term.name && test(term.text))
    })
}

/// The types named for a resource, between commas.
pub fn models(list: &str, name: &str) -> String {
    let named = terms(list).filter(|term| term.name == name && term.count > 0).filter_map(|term| term.model);
    named.collect::<indexmap::IndexSet<_>>().into_iter().collect::<Vec<_>>().join(",")
}

/// The list with each of `new` in place of the terms of its name.
pub fn replace(list: &str, new: &str) -> String {
    let is_there =
        |name| terms(list).filter(|term| term.name == name).eq(terms(new).filter(|term| term.name == name));
    if terms(new).all(|term| is_there(term.name)) {
        return list.to_owned();
    }
    let kept = remove(list, new);
    append(&kept, terms(new))
}

/// The list with those of `new` whose names it lacks.
pub fn add(list: &str, new: &str) -> String {
    append(list, terms(new).filter(|new| terms(list).all(|term| term.name != new.name)))
}

/// The list with those of `new` of which it holds none, be it by a count of zero.
pub fn fill(list: &str, new: &str) -> String {
    replace(list, &append("", terms(new).filter(|new| count(list, new.name) == 0)))
}

/// The list without the terms that have a name in `unwanted`.
pub fn remove(list: &str, unwanted: &str) -> String {
    let names: SmallVec<[_; 4]> = terms(unwanted).map(|term| term.name).collect();
    let is_kept = |term: &Term<'_>| !names.contains(&term.name);
    if terms(list).all(|term| is_kept(&term)) {
        list.to_owned()
    } else {
        append("", terms(list).filter(is_kept))
    }
}

/// The list with all the terms of one name joined into one, which has the name and type of `new`.
pub fn retype(list: &str, new: &str) -> String {
    let (name, model) = cut(new, b':');
    match count(list, name) {
        _ if terms(list).all(|term| term.name != name || term.model == model) => list.to_owned(),
        total => replace(list, &format!("{new}:{total}")),
    }
}

/// Whether two lists ask for the same.
pub fn same(a: &str, b: &str) -> bool {
    let (mut first, mut second) = (terms(a), terms(b));
    match (first.next(), second.next()) {
        (Some(a), Some(b)) if first.next().is_none() && second.next().is_none() => {
            (a.name, a.model, a.count) == (b.name, b.model, b.count)
        }
        _ => totals(terms(a)) == totals(terms(b)),
    }
}

/// Whether `new` takes away a resource of `old` by a count of zero, or by leaving nothing at all.
pub fn zeroes(old: &str, new: &str) -> bool {
    let mut counts = BTreeMap::new();
    for term in terms(new) {
        *counts.entry(term.name).or_insert(false) |= term.count > 0;
    }
    let nothing_left = !counts.values().any(|positive| *positive);
    let is_lost = |term: Term<'_>| term.count > 0 && (nothing_left || counts.get(term.name) == Some(&false));
    terms(old).any(is_lost)
}

fn append<'a>(list: &'a str, new: impl Iterator<Item = Term<'a>>) -> String {
    new.fold(
        list.to_owned(),
        |list, term| if list.is_empty() { list + term.text } else { list + "," + term.text },
    )
}

pub(crate) fn totals<'a>(terms: impl Iterator<Item = Term<'a>>) -> BTreeMap<(&'a str, Option<&'a str>), i64> {
    let mut totals = BTreeMap::new();
    for term in terms {
        let total: &mut i64 = totals.entry((term.name, term.model)).or_default();
        *total = total.saturating_add(term.count);
    }
    totals
}

/// A count as Slurm reads one. A type may start with a digit too (`1g.5gb`), but is then no count.
fn quantity(text: &str) -> Option<i64> {
    if let [digit @ b'0'..=b'9'] = text.as_bytes() {
        return Some((digit - b'0').into());
    }
    // Slurm reads counts with `strtol`, which skips blanks, takes a sign, and reads nothing as 0.
    let text = text.trim_start();
    if text.is_empty() {
        return Some(0);
    }
    let is_negative = text.starts_with('-');
    let text = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (digits, suffix) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    if suffix.is_empty() && !is_negative {
        return (!digits.is_empty()).then(|| digits.parse().unwrap_or(UNLIMITED));
    }
    let mut letters = suffix.chars().map(|letter| letter.to_ascii_lowercase());
    let power = letters.next().map_or(Some(0), |letter| Some("kmgtp".find(letter)? + 1))?;
    let base: i64 = match letters.collect::<String>().as_str() {
        "" | "ib" => 1024,
        "b" => 1000,
        _ => return None,
    };
    let scale = base.pow(power.try_into().ok()?);
    let count = (!digits.is_empty()).then(|| digits.parse().unwrap_or(UNLIMITED).saturating_mul(scale))?;
    // A negative count wraps round, and may come to anything.
    Some(if is_negative && count > 0 { UNLIMITED } else { count })
}
