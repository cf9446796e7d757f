//! Loads a script: gathers the files that it names, tries its top level, and warns of what cannot work here.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use jobweir_policy::script::{Answers, Loaded, Mentions, OtherJobs, ScriptCall};
use jobweir_policy::yaml::{Severity, Sources, Span};
use jobweir_policy::{ClusterFacts, Diagnostic, Diagnostics, Input, Job};

use crate::tokens::{self, Token};
use crate::warnings::{self, Warning};
use crate::{Candidate, Entry, Files, Interpreter, LuaScript, Running, files, log_calls, source};

/// How the line starts with which a script asks for a version of Lua, in lower case and without spaces.
const VERSION_LINE: &str = "--jobweir:lua";
/// What Lua 5.1 adds to an error of syntax.
const SYNTAX_HINT: &str = "-- jobweir: lua 5.4";

/// What a script needs from the outside world in order to load.
pub trait ScriptResources {
    /// The file at a place in the script's folder, or the files under it; none if nothing is there.
    fn files(&mut self, candidate: &Candidate) -> Result<Files, Unreadable>;

    /// A version of Lua, such as `5.1`.
    fn interpreter(&mut self, version: &str) -> Result<Arc<dyn Interpreter>, String>;

    /// What is known of the cluster, which the script's top level may ask about.
    fn cluster(&self) -> Arc<ClusterFacts>;
}

/// Why something that is there was not read.
pub enum Unreadable {
    /// It is not the script's to read, which does not keep the script from loading.
    Denied(String),
    /// Reading it failed.
    Failed(String),
}

/// A script that has loaded.
pub struct LoadedScript {
    /// The script, with the warnings about its text.
    pub loaded: Loaded,
    /// All the files that it may open.
    pub files: Files,
    /// Those that are Lua, for messages.
    pub sources: Sources,
}

/// Loads the script at `path`, whose name in its folder is `name`.
pub fn load(
    path: &str,
    name: &str,
    source: Vec<u8>,
    resources: &mut dyn ScriptResources,
) -> Result<LoadedScript, Diagnostics> {
    let mut loader = Loader { folder: path.strip_suffix(name).unwrap_or_default(), ..Loader::default() };
    loader.add(name.to_owned(), source);
    while let Some(index) = loader.unread.pop_front() {
        let text = Arc::clone(&loader.texts[index].1);
        let literals = tokens::of(&text).into_iter().filter(|token| token.is_literal);
        literals.for_each(|literal| loader.grant(index, &literal, resources));
    }
    let script = loader.script(name, resources);
    let Loader { files, sources, found, .. } = loader;
    let found = Diagnostics::from_iter(found);
    let Some(script) = script.filter(|_| !found.has_errors()) else { return Err(found) };
    Ok(LoadedScript { loaded: (Arc::new(script), found), files, sources })
}

#[derive(Default)]
struct Loader<'l> {
    /// What comes before a file's name in a message.
    folder: &'l str,
    files: Files,
    /// The path and text of each Lua file, by its index in `sources`. The script is the first.
    texts: Vec<(String, Arc<str>)>,
    sources: Sources,
    unread: VecDeque<usize>,
    tried: BTreeSet<Candidate>,
    found: Vec<Diagnostic>,
}

impl Loader<'_> {
    fn add(&mut self, path: String, mut content: Vec<u8>) {
        if self.files.contains_key(&path) {
            return;
        }
        if self.texts.is_empty() || path.ends_with(".lua") {
            // Lua 5.1 does not accept the byte-order mark that some editors put first.
            if content.starts_with("\u{feff}".as_bytes()) {
                content.drain(..'\u{feff}'.len_utf8());
            }
            let text: Arc<str> = String::from_utf8_lossy(&content).into();
            self.unread.push_back(self.sources.add(&format!("{}{path}", self.folder), &text));
            self.texts.push((path.clone(), text));
        }
        self.files.insert(path, content);
    }

    fn grant(&mut self, source: usize, literal: &Token<'_>, resources: &mut dyn ScriptResources) {
        for candidate in files::candidates(literal.text) {
            if !self.tried.insert(candidate.clone()) {
                continue;
            }
            let path = &candidate.path;
            let (severity, message) = match resources.files(&candidate) {
                Ok(found) => {
                    found.into_iter().for_each(|(path, content)| self.add(path, content));
                    continue;
                }
                Err(Unreadable::Denied(why)) => {
                    (Severity::Warning, format!("the script cannot open `{path}`: {why}"))
                }
                Err(Unreadable::Failed(why)) => (Severity::Error, format!("cannot read `{path}`: {why}")),
            };
            self.report_at(severity, source, literal, message, None);
        }
    }

    /// The script with its Lua, if it loads there.
    fn script(&mut self, name: &str, resources: &mut dyn ScriptResources) -> Option<LuaScript> {
        let (texts, cluster, mut mentions) = (self.texts.clone(), resources.cluster(), Mentions::default());
        let tokens = Vec::from_iter(texts.iter().map(|(_, text)| tokens::of(text)));
        for (index, tokens) in tokens.iter().enumerate() {
            source::add_mentions(tokens, &mut mentions);
            for Warning { token, message, help } in warnings::of(tokens, &self.files, cluster.release) {
                self.report_at(Severity::Warning, index, &token, message, help);
            }
        }
        let is_data = |path: &String| texts.iter().all(|(own, _)| own != path);
        for (_, content) in self.files.iter().filter(|(path, _)| is_data(path)) {
            source::add_data(content, &mut mentions);
        }
        let mut files = self.files.clone();
        texts
            .iter()
            .for_each(|(path, _)| _ = files.insert(path.clone(), log_calls::protected(&self.files[path])));
        let (files, mentions, mut failure) = (Arc::new(files), Arc::new(mentions), None);
        let reads_batch_script = tokens.iter().any(|tokens| source::reads_batch_script(tokens));
        let (line, versions) = self.versions(source::needs_later_lua(&tokens));
        for version in versions {
            let interpreter = resources.interpreter(version);
            let interpreter = interpreter.map_err(|error| self.report_line(0, line, error)).ok()?;
            let (files, mentions) = (Arc::clone(&files), Arc::clone(&mentions));
            let script = LuaScript { name: name.into(), interpreter, files, mentions, reads_batch_script };
            let input = &Input::submission(Job::new(), "", Arc::clone(&cluster));
            let (answers, jobs) = (&mut Answers::default(), &mut OtherJobs::default());
            let call = ScriptCall { input, request: &input.request, answers, jobs, controller: None };
            let Err(error) = Running::new(script.clone()).enter(Entry::Check, call).request else {
                return Some(script);
            };
            // What the older Lua cannot even parse can only have run on a later one.
            if !failure.insert(error).contains(SYNTAX_HINT) {
                break;
            }
        }
        self.report_failure(&failure?);
        None
    }

    /// The versions of Lua to try, and the line that asks for them.
    fn versions(&mut self, needs_later: bool) -> (usize, &'static [&'static str]) {
        let asked = |(line, text): (usize, &str)| {
            let letters = text.split_whitespace().collect::<String>().to_ascii_lowercase();
            Some((line, letters.strip_prefix(VERSION_LINE)?.to_owned()))
        };
        let Some((line, version)) = (1..).zip(self.texts[0].1.lines()).find_map(asked) else {
            return (1, if needs_later { &["5.4"] } else { &["5.1", "5.4"] });
        };
        match version.as_str() {
            "5.1" => (line, &["5.1"]),
            "5.3" | "5.4" => (line, &["5.4"]),
            _ => {
                self.report_line(0, line, format!("there is no Lua `{version}` here; write 5.1, 5.3 or 5.4"));
                (line, &[])
            }
        }
    }

    /// Shows one of Lua's errors, `lib/a.lua:12: …`, at its line.
    fn report_failure(&mut self, error: &str) {
        let at_its_line = |(source, (path, _)): (usize, &(String, Arc<str>))| {
            let (before, rest) = error.split_once(&format!("{path}:"))?;
            let (line, message) = rest.split_once(": ")?;
            let is_whole_name = before.is_empty() || before.ends_with(['/', ' ', '\t']);
            is_whole_name.then_some((before.len(), source, line.parse().ok()?, message))
        };
        match self.texts.iter().enumerate().filter_map(at_its_line).min() {
            Some((_, source, line, message)) => self.report_line(source, line, message.to_owned()),
            None => self.report_line(0, 1, format!("the script does not load: {error}")),
        }
    }

    fn report_line(&mut self, source: usize, line: usize, message: String) {
        let text = self.sources.line(Span { source, line, ..Span::default() });
        let column = text.chars().take_while(|letter| letter.is_whitespace()).count();
        let span = Span { source, line, column, length: text.trim().chars().count() };
        self.found.push(self.sources.diagnostic(Severity::Error, span, message, None));
    }

    fn report_at(
        &mut self,
        severity: Severity,
        source: usize,
        token: &Token<'_>,
        message: String,
        help: Option<String>,
    ) {
        /// Placing a warning takes a search of the text, so only the first few are given.
        const MOST_WARNINGS: usize = 100;
        if severity == Severity::Warning && self.found.len() >= MOST_WARNINGS {
            return;
        }
        let before = &self.texts[source].1[..token.at];
        let line = 1 + before.matches('\n').count();
        let column = before.chars().rev().take_while(|letter| *letter != '\n').count();
        let span = Span { source, line, column, length: token.text.chars().count() };
        self.found.push(self.sources.diagnostic(severity, span, message, help));
    }
}
