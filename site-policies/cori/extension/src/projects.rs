//! Makes a realtime queue for each project in `projects.txt`.

use jobweir_guest::{Body, Config, Keys, Site, SiteConfig};

use crate::Cori;

const FILE: &str = "projects.txt";

/// Above every queue that users choose by QOS, and below the reservations.
const PRIORITIES: std::ops::Range<i64> = 1000..2500;

struct Project<'a> {
    account: String,
    instrument: &'a str,
    most_nodes: i64,
}

impl SiteConfig for Cori {
    fn generate(site: &Site) -> Result<Config, Vec<String>> {
        let text = site.read_text(FILE).map_err(|error| vec![error])?;
        let projects = read(&text)?;
        if projects.len() > PRIORITIES.count() {
            return Err(vec![format!("{FILE} has more than {} projects", PRIORITIES.count())]);
        }
        let add = |config: Config, (project, priority): (&Project, i64)| {
            config.queue(&project.qos(), priority, project.queue())
        };
        Ok(projects.iter().zip(PRIORITIES).fold(Config::new(), add))
    }
}

fn read(text: &str) -> Result<Vec<Project<'_>>, Vec<String>> {
    let (mut projects, mut errors) = (Vec::new(), Vec::new());
    for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        let words: Vec<_> = line.split_whitespace().take_while(|word| !word.starts_with('#')).collect();
        if words.is_empty() {
            continue;
        }
        match Project::read(&words, &projects) {
            Ok(project) => projects.push(project),
            Err(error) => errors.push(format!("{FILE}:{number}: {error}")),
        }
    }
    if errors.is_empty() { Ok(projects) } else { Err(errors) }
}

impl<'a> Project<'a> {
    fn read(words: &[&'a str], earlier: &[Self]) -> Result<Self, String> {
        let &[account, instrument, nodes] = words else {
            return Err("expected an account, an instrument and a node count".into());
        };
        let most_nodes = nodes.parse().ok().filter(|nodes| *nodes > 0);
        let most_nodes = most_nodes.ok_or_else(|| format!("`{nodes}` is not a node count"))?;
        let account = account.to_ascii_lowercase();
        if earlier
            .iter()
            .any(|other| other.account == account || other.instrument.eq_ignore_ascii_case(instrument))
        {
            return Err(format!("`{account}` or `{instrument}` is listed twice"));
        }
        Ok(Self { account, instrument, most_nodes })
    }

    fn qos(&self) -> String {
        format!("realtime_{}", self.account)
    }

    /// A user may ask for `realtime`, for the instrument by name, or for the QOS that `squeue` shows.
    fn queue(&self) -> Body {
        let account = self.account.as_str();
        let others = format!("{} is only for account {account}", self.qos());
        Body::new()
            .describe(&format!("Data from the {}, as it arrives", self.instrument))
            .matching(Keys::new().with("Qos", "realtime").with("Account", account))
            .matching(Keys::new().with("Qos", self.instrument))
            .matching(Keys::new().with("Qos", self.qos()))
            .require(Keys::new().with("RequireAccount", account).with("Message", others))
            .require(Keys::new().with("RequireMaxNodes", self.most_nodes))
            .apply(Keys::new().with("ExecutionQos", self.qos()).with("ExecutionPartition", "regularx"))
    }
}

#[cfg(test)]
mod tests {
    use jobweir_guest::testing::FakeJob;

    use super::*;

    fn generate(projects: &str) -> Result<String, Vec<String>> {
        Ok(FakeJob::new().file(FILE, projects).generate::<Cori>()?.to_string())
    }

    #[test]
    fn each_project_gets_a_queue_of_its_own_priority() {
        let yaml = generate("\u{feff}# note\r\nM3 lightsource 32\r\n\r\nm4 telescope 16 # new\r\n").unwrap();
        let lines: Vec<_> = yaml.lines().collect();
        assert_eq!(lines.len(), 3, "{yaml}");
        for (line, name, nodes, priority) in [(lines[1], "m3", 32, 1000), (lines[2], "m4", 16, 1001)] {
            assert!(line.starts_with(&format!("  \"realtime_{name}\": ")), "{line}");
            assert!(line.contains(&format!("\"RequireMaxNodes\": {nodes}}}")), "{line}");
            assert!(line.ends_with(&format!("\"EvaluationPriority\": {priority}}}")), "{line}");
        }
    }

    #[test]
    fn every_bad_line_is_reported() {
        assert_eq!(
            generate("m3 lightsource 32\nm4 telescope\nm5 microscope many\nM3 sequencer 4").unwrap_err(),
            [
                "projects.txt:2: expected an account, an instrument and a node count",
                "projects.txt:3: `many` is not a node count",
                "projects.txt:4: `m3` or `sequencer` is listed twice",
            ]
        );
    }

    #[test]
    fn a_missing_list_is_an_error() {
        let errors = FakeJob::new().generate::<Cori>().unwrap_err();
        assert_eq!(errors, ["there is no `projects.txt` under `Files`"]);
    }
}
