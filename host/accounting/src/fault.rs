//! What must not be handed to sacctmgr.
//!
//! It parses its own arguments: a comma makes a list, a quote ends one, and a sign makes a change. Its database
//! takes `é` for `e`. So a name is made of characters that mean nothing to either, and always follows `name=`.

use jobweir_policy::Text;
use jobweir_policy::yaml::suggest;

use crate::setting::{FLAGS, PREEMPT_MODES, Setting};
use crate::{Kind, Value, access, tres};

const LONGEST_NAME: usize = 255;
const LONGEST_TEXT: usize = 4000;

/// slurmdbd silently ignores a number with the top bit set, and takes the one after this for `parent`.
const LARGEST: u64 = (1 << 31) - 2;

/// What is wrong, and what to do about it.
pub(crate) struct Fault {
    pub message: String,
    pub help: Option<String>,
}

fn fault(message: String, help: impl Into<String>) -> Option<Fault> {
    Some(Fault { message, help: Some(help.into()) })
}

/// Whether sacctmgr is sure to take this for one name, and for no other.
pub(crate) fn is_name(name: &str) -> bool {
    (1..=LONGEST_NAME).contains(&name.len())
        && !name.starts_with(['+', '-'])
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-+@:$".contains(&byte))
}

pub(crate) fn in_name(name: &str) -> Option<Fault> {
    if is_name(name) {
        return None;
    }
    fault(
        format!("`{}` cannot be a name in Slurm's accounting", name.escape_debug()),
        format!("use up to {LONGEST_NAME} of a-z, A-Z, 0-9 and _ . - + @ : $, with no sign in front"),
    )
}

pub(crate) fn in_value(setting: &Setting, value: &Value) -> Option<Fault> {
    let kind = setting.kind;
    let too_large = |largest| {
        let help = format!("the most is {}", kind.show(&largest));
        fault(format!("Slurm cannot store {}", kind.show(value)), help)
    };
    match (kind, value) {
        (_, Value::Count(count)) if *count > LARGEST => too_large(Value::Count(LARGEST)),
        (_, Value::Seconds(total)) if *total > LARGEST => too_large(Value::Seconds(LARGEST / 60 * 60)),
        (_, Value::Tres(amounts)) => amounts.iter().find_map(|(name, amount)| in_resource(name, *amount)),
        (Kind::Text, Value::Word(text)) if text.len() > LONGEST_TEXT => {
            fault(format!("the text is longer than {LONGEST_TEXT} bytes"), "shorten it")
        }
        (Kind::Text, Value::Word(text)) => {
            let wide = text.chars().find(|letter| letter.len_utf8() > 3)?;
            fault(format!("slurmdbd would store `{wide}` as a question mark"), "leave it out")
        }
        (_, Value::Millionths(0)) if setting.name == "LimitFactor" => {
            fault("Slurm ignores a `LimitFactor` of 0".to_owned(), "write a larger one, or None")
        }
        (Kind::Flags, _) => unknown("flag", value, &FLAGS),
        (Kind::PreemptMode, _) => unknown("mode", value, &PREEMPT_MODES).or_else(|| in_modes(value)),
        (Kind::Qos | Kind::QosList, _) => value.names().find_map(|name| in_name(name)),
        (Kind::QosAccess, _) => in_access(value),
        _ => None,
    }
}

fn unknown(what: &str, value: &Value, known: &[&str]) -> Option<Fault> {
    let name = value.names().find(|name| !known.contains(&name.as_str()))?;
    Some(Fault { message: format!("unknown {what} `{name}`"), help: suggest(name, known) })
}

fn in_modes(value: &Value) -> Option<Fault> {
    let (extras, modes): (Vec<_>, Vec<_>) =
        value.names().partition(|mode| *mode == "gang" || *mode == "within");
    if modes.len() < 2 && extras.len() < 2 {
        return None;
    }
    fault("these modes exclude each other".to_owned(), "name one mode, and at most one of gang and within")
}

fn in_resource(name: &str, amount: u64) -> Option<Fault> {
    let is_known = match name.split_once('/') {
        Some((kind, rest)) => tres::TYPES.contains(&kind) && is_name(rest),
        None => tres::PLAIN.contains(&name),
    };
    if !is_known {
        let help = "write cpu, mem, node, billing, or a type and a name as in gres/gpu or license/matlab";
        return fault(format!("unknown resource `{}`", name.escape_debug()), help);
    }
    let help = "write -1 for no limit";
    let is_too_large = amount != tres::NO_LIMIT && i64::try_from(amount).is_err();
    fault(format!("Slurm cannot store {name}={amount}"), help).filter(|_| is_too_large)
}

fn in_access(value: &Value) -> Option<Fault> {
    let (changes, plain): (Vec<&Text>, Vec<_>) = value.names().partition(|item| access::is_change(item));
    if !changes.is_empty() && !plain.is_empty() {
        let help = "give every name a `+` or a `-` to change the inherited list, or none to replace it";
        return fault("the list both replaces and changes what is inherited".to_owned(), help);
    }
    let mut names = Vec::from_iter(value.names().map(|item| access::name_in(item)));
    names.sort_unstable();
    if let Some([name, _]) = names.windows(2).find(|pair| pair[0] == pair[1]) {
        return fault(format!("`{name}` is both added and removed"), "keep one of them");
    }
    names.into_iter().find_map(in_name)
}
