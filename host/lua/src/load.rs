//! Loads a script: gathers the files that it names, tries its top level, and warns of what cannot work here.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use jobweir_policy::yaml::{Severity, Sources, Span};
use jobweir_policy::{ClusterFacts, Diagnostic, Diagnostics, Field, Input, Job, Policy, Release, Text};

use crate::tokens::{self, Token};
use crate::{Candidate, Entry, Files, Interpreter, LuaScript, files, members};

/// How the line starts with which a script asks for a version of Lua, in lower case and without spaces.
const VERSION_LINE: &str = "--jobweir:lua";
/// What Lua 5.1 adds to an error of syntax.
const SYNTAX_HINT: &str = "-- jobweir: lua 5.4";
/// The modules that come with Lua.
const LIBRARIES: [&str; 9] = ["coroutine", "debug", "io", "math", "os", "package", "string", "table", "utf8"];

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

/// Loads the script at `path`, whose name in its folder is `name`. Also gives all the files that it may open.
pub fn load(
    path: &str,
    name: &str,
    source: Vec<u8>,
    resources: &mut dyn ScriptResources,
) -> Result<(Policy, Arc<Files>), Diagnostics> {
    let mut loader = Loader { folder: path.strip_suffix(name).unwrap_or_default(), ..Loader::default() };
    loader.add(name.to_owned(), source);
    while let Some(index) = loader.unread.pop_front() {
        loader.read(index, resources);
    }
    loader.warn_of_missing_modules();
    let script = loader.script(name, resources);
    let found: Diagnostics = loader.found.into_iter().collect();
    let Some(script) = script.filter(|_| !found.has_errors()) else { return Err(found) };
    let (files, variables) = (Arc::clone(&script.files), loader.variables.into_iter().collect());
    Ok((Policy::of_script(Arc::new(script), loader.sources, variables, found)?, files))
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
    mentioned: BTreeSet<Field>,
    variables: BTreeSet<Text>,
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

    /// Notes what one Lua file mentions, and grants what it names.
    fn read(&mut self, source: usize, resources: &mut dyn ScriptResources) {
        let text = Arc::clone(&self.texts[source].1);
        let tokens = tokens::of(&text);
        for (index, token) in tokens.iter().enumerate() {
            self.mention(token.text);
            let table = tokens[..index].last().filter(|before| token.is_member_of(before, &text));
            let table = table.map_or("", |table| table.text);
            match (table, token.text) {
                ("environment", name) => drop(self.variables.insert(name.into())),
                ("io", "popen") | ("os", "execute") => {
                    let message =
                        format!("`{table}.{}` fails here: a script cannot run commands", token.text);
                    let help = "have cron write the answer to a table in a file beside the script";
                    self.report_at(Severity::Warning, source, token, message, Some(help));
                }
                _ => {}
            }
            if token.is_literal {
                self.grant(source, token, resources);
            }
        }
    }

    fn mention(&mut self, word: &str) {
        let releases = [Release::KNOWN[0], Release::default()];
        self.mentioned.extend(releases.iter().filter_map(|it| members::field(*it, word.as_bytes())));
        self.mentioned.extend((word == "user_name").then_some(Field::User));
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

    /// A module that is required only inside a function would go unnoticed until it failed a job.
    fn warn_of_missing_modules(&mut self) {
        for (source, text) in self.texts.clone().into_iter().map(|(_, text)| text).enumerate() {
            for pair in tokens::of(&text).windows(2) {
                let [word, module] = pair else { continue };
                let is_required = word.text == "require" && module.is_argument_of(word, &text);
                if is_required
                    && !LIBRARIES.contains(&module.text)
                    && !files::has_module(&self.files, module.text)
                {
                    let message = format!("the module `{}` is not in the script's folder", module.text);
                    let help = "copy it there if it is written in Lua; one in C cannot run here";
                    self.report_at(Severity::Warning, source, module, message, Some(help));
                }
            }
        }
    }

    /// The script with its Lua, if it loads there.
    fn script(&mut self, name: &str, resources: &mut dyn ScriptResources) -> Option<LuaScript> {
        let (line, versions) = self.versions();
        let (files, mut failure) = (Arc::new(std::mem::take(&mut self.files)), None);
        for version in versions {
            let interpreter = resources.interpreter(version);
            let interpreter = interpreter.map_err(|error| self.report_line(0, line, error)).ok()?;
            let (files, mentioned) = (Arc::clone(&files), self.mentioned.clone());
            let script = LuaScript { name: name.into(), interpreter, files, mentioned };
            let nothing = Input::submission(Job::new(), "", resources.cluster());
            let Err(error) = script.enter(Entry::Check, nothing, None).returned else { return Some(script) };
            // What the older Lua cannot even parse can only have run on a later one.
            if !failure.insert(error).contains(SYNTAX_HINT) {
                break;
            }
        }
        self.report_failure(&failure?);
        None
    }

    /// The versions of Lua to try, and the line that asks for them.
    fn versions(&mut self) -> (usize, &'static [&'static str]) {
        let asked = |(line, text): (usize, &str)| {
            let letters = text.split_whitespace().collect::<String>().to_ascii_lowercase();
            Some((line, letters.strip_prefix(VERSION_LINE)?.to_owned()))
        };
        let Some((line, version)) = (1..).zip(self.texts[0].1.lines()).find_map(asked) else {
            return (1, &["5.1", "5.4"]);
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
        help: Option<&str>,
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
        self.found.push(self.sources.diagnostic(severity, span, message, help.map(str::to_owned)));
    }
}
