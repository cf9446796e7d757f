//! Finds what a script's text asks for and will not get.

use std::collections::{BTreeMap, BTreeSet};

use jobweir_policy::Release;
use jobweir_policy::script::Object;
use jobweir_policy::yaml::suggest;

use crate::tokens::{Token, after, member, tails};
use crate::{Files, files, members};

/// The modules that come with Lua.
const LIBRARIES: [&str; 9] = ["coroutine", "debug", "io", "math", "os", "package", "string", "table", "utf8"];

pub(super) struct Warning<'t> {
    pub token: Token<'t>,
    pub message: String,
    pub help: Option<String>,
}

impl<'t> Warning<'t> {
    fn new(token: &Token<'t>, message: String, help: &str) -> Self {
        Self { token: *token, message, help: Some(help.to_owned()) }
    }
}

/// The warnings for one file, each at its first place. Without a release, a member need only be in some release.
pub(super) fn of<'t>(tokens: &[Token<'t>], files: &Files, release: Option<Release>) -> Vec<Warning<'t>> {
    let (jobs, paths) = (names_of_jobs(tokens), Paths::of(tokens));
    let releases = release.as_ref().map_or(&Release::KNOWN[..], std::slice::from_ref);
    let at = |start: usize| {
        let (rest, is_a_member) = (&tokens[start..], start > 0 && tokens[start - 1].is(". : function"));
        let warning = command(rest).or_else(|| module(rest, files)).or_else(|| file(rest, &paths, files));
        warning.or_else(|| unknown_member(rest, &jobs, releases)).filter(|_| !is_a_member)
    };
    let mut said = BTreeSet::new();
    (0..tokens.len()).filter_map(at).filter(|warning| said.insert(warning.message.clone())).collect()
}

/// What a call's arguments start with, and the tokens after it.
fn first_argument<'s, 't>(tokens: &'s [Token<'t>]) -> Option<(&'s Token<'t>, &'s [Token<'t>])> {
    after(tokens, &["("]).or(tokens.first().filter(|it| it.is_literal).map(|_| tokens))?.split_first()
}

fn command<'t>(tokens: &[Token<'t>]) -> Option<Warning<'t>> {
    let rest = after(tokens, &["io", ".", "popen"]).or(after(tokens, &["os", ".", "execute"]))?;
    let only_logs =
        tokens[0].is("os") && first_argument(rest).is_some_and(|it| it.0.text.starts_with("logger "));
    let message = format!("`{}.{}` fails here: a script cannot run commands", tokens[0].text, tokens[2].text);
    let help = "have cron write the answer to a table in a file beside the script";
    (!only_logs).then(|| Warning::new(&tokens[2], message, help))
}

/// A module that is required only inside a function would go unnoticed until it failed a job.
fn module<'t>(tokens: &[Token<'t>], files: &Files) -> Option<Warning<'t>> {
    let (name, _) = first_argument(after(tokens, &["require"])?)?;
    let is_missing =
        name.is_literal && !LIBRARIES.contains(&name.text) && !files::has_module(files, name.text);
    let help = "copy it there if it is written in Lua; one in C cannot run here";
    is_missing.then(|| {
        Warning::new(name, format!("the module `{}` is not in the script's folder", name.text), help)
    })
}

/// What a text tells of the paths that it opens.
#[derive(Default)]
struct Paths<'t> {
    /// The value of each name that is given a constant string.
    constants: BTreeMap<&'t str, String>,
    /// The text's own functions that open their first parameter.
    openers: Vec<&'t str>,
}

impl<'t> Paths<'t> {
    fn of(tokens: &[Token<'t>]) -> Self {
        let (mut paths, mut function) = (Self::default(), None);
        for tokens in tails(tokens) {
            if let Some([name, open, parameter, ..]) = after(tokens, &["function"])
                && open.is("(")
            {
                function = Some((name.text, parameter.text));
            }
            let opened = paths.call(tokens).and_then(first_argument).map(|(argument, _)| argument.text);
            paths.openers.extend(function.filter(|it| Some(it.1) == opened).map(|it| it.0));
            if let Some((value, rest)) = after(&tokens[1..], &["="]).and_then(|rest| paths.start(rest))
                && after(rest, &[".."]).is_none()
            {
                paths.constants.entry(tokens[0].text).or_insert(value);
            }
        }
        paths
    }

    /// If the tokens start with a function that opens a file, those after its name.
    fn call<'s>(&self, tokens: &'s [Token<'t>]) -> Option<&'s [Token<'t>]> {
        let own = || (tokens[0].is_word() && self.openers.contains(&tokens[0].text)).then(|| &tokens[1..]);
        after(tokens, &["io", ".", "open lines input"]).or(after(tokens, &["dofile loadfile"])).or_else(own)
    }

    /// The constant start of a string that may be joined with `..`, and the tokens after it.
    fn start<'s>(&self, tokens: &'s [Token<'t>]) -> Option<(String, &'s [Token<'t>])> {
        const LONGEST: usize = 1024;
        let part = |tokens: &'s [Token<'t>]| {
            let (first, rest) = tokens.split_first()?;
            let text = if first.is_literal { first.text } else { self.constants.get(first.text)? };
            Some((text, rest))
        };
        let (first, mut rest) = part(tokens)?;
        let mut text = first.to_owned();
        while let Some((next, later)) = after(rest, &[".."]).and_then(part).filter(|_| text.len() < LONGEST) {
            (text, rest) = (text + next, later);
        }
        Some((text, rest))
    }
}

fn file<'t>(tokens: &[Token<'t>], paths: &Paths<'t>, files: &Files) -> Option<Warning<'t>> {
    let call = paths.call(tokens)?;
    let (argument, _) = first_argument(call)?;
    let (path, rest) = paths.start(after(call, &["("]).unwrap_or(call))?;
    let mode = after(rest, &[","]).and_then(<[_]>::first).filter(|mode| mode.is_literal);
    let (message, help) = if after(rest, &[".."]).is_some() {
        let (folder, _) = path.rsplit_once('/').filter(|(folder, _)| files::has_none_in(files, folder))?;
        (
            format!("the script will get no file from `{folder}/`"),
            "copy them to a subfolder of the script's folder",
        )
    } else if tokens[0].is("io") && mode.is_some_and(|mode| mode.text.starts_with(['w', 'a'])) {
        (
            format!("`{path}` is not written: what the script writes there shows only in `explain`"),
            "use `slurm.log_info`, or keep the values in a global",
        )
    } else if path.contains(['/', '.']) && files::open(files, path.as_bytes()).is_none() {
        (format!("the script will not get `{path}`"), "copy the file to the script's folder")
    } else {
        return None;
    };
    Some(Warning::new(argument, message, help))
}

/// The names by which the text knows a request or a record.
fn names_of_jobs<'t>(tokens: &[Token<'t>]) -> Vec<&'t str> {
    let parameters = |tokens| {
        let of = |function, count: usize| {
            Some(after(tokens, &["function", function, "("])?.iter().step_by(2).take(count).map(|it| it.text))
        };
        of("slurm_job_submit", 1).or(of("slurm_job_modify", 2))
    };
    tails(tokens).filter_map(parameters).flatten().chain(["job_desc", "job_rec"]).collect()
}

fn unknown_member<'t>(tokens: &[Token<'t>], jobs: &[&str], releases: &[Release]) -> Option<Warning<'t>> {
    let job = tokens.first().filter(|token| token.is_word() && jobs.contains(&token.text))?.text;
    let (name, _) = member(&tokens[1..])?;
    // A name such as `job` may stand for a request in one place, and for a record in another.
    let objects = [Object::JobDesc, Object::JobRec].into_iter();
    let objects = objects.filter(|object| !matches!(job, "job_desc" | "job_rec") || object.name() == job);
    let known = || objects.clone().flat_map(|it| releases.iter().flat_map(move |at| members::names(*at, it)));
    let message = format!("Slurm has no member `{job}.{}`, so it is nil", name.text);
    known().all(|it| it != name.text).then(|| Warning {
        token: *name,
        message,
        help: suggest(name.text, known()),
    })
}
