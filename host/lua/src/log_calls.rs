//! Keeps a mistake in a log line, such as `slurm.log_info("account " .. nil)`, from failing the job.

use crate::tokens::{self, Token, after, tails};

const FUNCTIONS: &str = "log_user user_msg log error log_error log_info log_verbose log_debug log_debug2 log_debug3 \
                         log_debug4";

/// The source with the arguments of each call of Slurm's log functions inside `slurm._arguments`, which catches their
/// errors. Every line keeps its number.
pub(super) fn protected(source: &[u8]) -> Vec<u8> {
    let text =
        String::from_iter(source.iter().map(|byte| if byte.is_ascii() { char::from(*byte) } else { '?' }));
    let (tokens, mut result, mut copied) = (tokens::of(&text), Vec::new(), 0);
    for tokens in tails(&tokens) {
        let is_call = tokens[0].at >= copied && after(tokens, &["slurm", ".", FUNCTIONS, "("]).is_some();
        let Some(end) = is_call.then(|| end_of_arguments(&tokens[4..])).flatten() else { continue };
        let start = tokens[3].at + 1;
        result.extend(
            [&source[copied..start], b"slurm._arguments(function() return ", &source[start..end], b" end)"]
                .concat(),
        );
        copied = end;
    }
    [&result, &source[copied..]].concat()
}

/// Where the closing bracket is. `None` if the arguments hold `...`, which an inner function does not get.
fn end_of_arguments(tokens: &[Token<'_>]) -> Option<usize> {
    const MAX_TOKENS: usize = 1000;
    let mut depth = 1;
    let is_last = |token: &&Token<'_>| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        depth == 0
    };
    Some(tokens.iter().take(MAX_TOKENS).take_while(|token| !token.is("...")).find(is_last)?.at)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_arguments_of_log_calls_are_wrapped() {
        let protected = |source: &str| String::from_utf8(super::protected(source.as_bytes())).unwrap();
        assert_eq!(
            protected("-- é\nslurm.log_info(')' .. f(x) -- )\n) g(y)"),
            "-- é\nslurm.log_info(slurm._arguments(function() return ')' .. f(x) -- )\n end)) g(y)"
        );
        for source in ["slurm.log_info(...)", "x = slurm.log_info", "slurm.log_info('open"] {
            assert_eq!(protected(source), source);
        }
    }
}
