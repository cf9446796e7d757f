//! Following a policy's files as they change, on a clock that the test turns.

use std::fs::{self, File};
use std::io::Write as _;
use std::os::unix::fs::{MetadataExt as _, symlink};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use jobweir_engine::Revision;
use jobweir_engine::reload::{LoadState, Reloader, SETTLING_TIME};
use jobweir_policy::{Input, Job, decide};
use sha2::{Digest as _, Sha256};

use crate::components::generating;
use crate::product::Folder;

const POLICY: &str = "
extensions: {site: {Module: site.wasm, Files: data}}
tables: {staff: {File: staff.txt}}
exempt: {User: {Table: staff}}
";
const BROKEN: &str = "queus: {}\n";
const OPEN: &str = "is half written";
const POLL: Duration = Duration::from_millis(200);

struct Site {
    folder: Folder,
    reloader: Reloader,
    now: Instant,
}

impl Site {
    /// A site whose policy, in `etc`, is in force.
    fn new() -> Self {
        let (folder, now) = (Folder::with(&[]), Instant::now());
        furnish(&folder, "etc", "alice");
        let reloader = reloader(&folder, now);
        let mut site = Self { folder, reloader, now };
        site.follows_the_files();
        site
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn restart(&mut self) {
        self.reloader = reloader(&self.folder, self.now);
    }

    fn poll(&mut self) -> Option<LoadState> {
        self.now += POLL;
        self.reloader.poll(self.now)
    }

    fn within(&mut self, seconds: u32) -> Option<LoadState> {
        (0..seconds * 5).find_map(|_| self.poll())
    }

    /// The outcome for files that the test has closed. A child that another test is starting may hold one open
    /// for a moment longer.
    fn outcome(&mut self) -> LoadState {
        let (began, mut outcome) = (Instant::now(), self.within(4).unwrap());
        while outcome.error.as_ref().is_some_and(|error| error.contains(OPEN))
            && began.elapsed().as_secs() < 10
        {
            outcome = self.poll().unwrap_or(outcome);
        }
        outcome
    }

    fn digest(&self) -> Option<String> {
        self.reloader.in_force().map(|revision| revision.digest().to_owned())
    }

    /// Expects the files, as they are now, to come into force.
    #[track_caller]
    fn follows_the_files(&mut self) -> String {
        let digest = Revision::load(&self.path("etc/policy.yaml")).unwrap().digest().to_owned();
        assert_eq!(self.outcome(), LoadState { revision: Some(digest.clone()), ..LoadState::default() });
        assert_eq!(self.digest().as_ref(), Some(&digest));
        digest
    }

    /// Expects a failure that leaves this revision in force.
    #[track_caller]
    fn fails(&mut self, words: &str, revision: &Option<String>) -> LoadState {
        let outcome = if words.contains(OPEN) { self.within(4).unwrap() } else { self.outcome() };
        assert!(outcome.error.as_ref().is_some_and(|error| error.contains(words)), "{outcome:?}");
        assert_eq!((&outcome.revision, &self.digest()), (revision, revision));
        outcome
    }
}

fn furnish(folder: &Folder, under: &str, staff: &str) {
    for (name, text) in [("policy.yaml", POLICY), ("staff.txt", staff), ("data/deep/a", "1")] {
        folder.write(&format!("{under}/{name}"), text);
    }
    folder.write(&format!("{under}/site.wasm"), generating("", ""));
}

fn reloader(folder: &Folder, now: Instant) -> Reloader {
    Reloader::new(&folder.path().join("etc/policy.yaml"), &folder.path().join("state/last-good"), now)
}

#[test]
fn a_change_to_any_source_is_loaded_and_nothing_else_is() {
    let mut site = Site::new();
    let mut digests = vec![site.digest().unwrap()];
    for (name, content) in [
        ("policy.yaml", format!("{POLICY}# a comment").into_bytes()),
        ("staff.txt", b"bob".to_vec()),
        ("site.wasm", generating("", "nop")),
        ("data/deep/a", b"22".to_vec()),
        ("data/deep/new", Vec::new()),
    ] {
        site.folder.write(&format!("etc/{name}"), content);
        let digest = site.follows_the_files();
        assert!(!digests.contains(&digest), "{name}");
        digests.push(digest);
    }
    fs::remove_file(site.path("etc/data/deep/new")).unwrap();
    assert_eq!(site.follows_the_files(), digests[4]);
    site.folder.write("etc/slurm.conf", "");
    assert_eq!(site.within(100), None);
}

#[test]
fn an_older_file_put_back_counts_even_with_the_same_size_and_time() {
    let mut site = Site::new();
    let (first, table) = (site.digest(), site.path("etc/staff.txt"));
    for staff in ["carol", "alice"] {
        // The kernel's clock for files ticks every few milliseconds.
        std::thread::sleep(Duration::from_millis(20));
        fs::write(&table, staff).unwrap();
        File::open(&table).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        site.follows_the_files();
    }
    assert_eq!(site.digest(), first);
}

#[test]
fn a_renamed_folder_and_a_swapped_link_count() {
    let mut site = Site::new();
    let first = site.digest().unwrap();
    furnish(&site.folder, "second", "bob");
    fs::rename(site.path("etc"), site.path("first")).unwrap();
    symlink("second", site.path("etc")).unwrap();
    assert_ne!(site.follows_the_files(), first);
    symlink("first", site.path("next")).unwrap();
    fs::rename(site.path("next"), site.path("etc")).unwrap();
    assert_eq!(site.follows_the_files(), first);
}

#[test]
fn a_failure_is_told_once_and_ends_when_a_file_that_it_names_appears() {
    let mut site = Site::new();
    let good = site.digest();
    fs::remove_file(site.path("etc/policy.yaml")).unwrap();
    site.fails("No such file", &good);
    site.folder.write("etc/policy.yaml", POLICY.replace("staff.txt", "later/staff.txt"));
    site.fails("later/staff.txt", &good);
    assert_eq!(site.within(130), None);
    site.folder.write("etc/later/staff.txt", "bob");
    site.follows_the_files();
}

#[test]
fn files_are_not_believed_until_all_are_still() {
    let mut site = Site::new();
    let (good, began) = (site.digest(), site.now);
    let mut outcomes = Vec::new();
    for size in 1..10 {
        site.folder.write(["etc/staff.txt", "etc/data/deep/a"][size % 2], "x".repeat(10 + size));
        outcomes.extend((0..4).filter_map(|_| site.poll()));
    }
    assert!(site.now - began > 7 * SETTLING_TIME);
    let error = Some("its files keep changing".into());
    assert_eq!(outcomes, [LoadState { revision: good, error, ..LoadState::default() }]);
    site.follows_the_files();
}

#[test]
fn a_file_that_is_open_for_writing_is_not_loaded_however_long_the_writer_pauses() {
    for (name, is_new) in [("policy.yaml", false), ("policy.yaml", true), ("data/deep/b", false)] {
        let mut site = Site::new();
        let (good, path) = (site.digest(), site.path(&format!("etc/{name}")));
        if is_new {
            fs::remove_file(&path).unwrap();
        }
        let mut file = File::create(&path).unwrap();
        file.write_all(b"exempt: {User: bob}\n").unwrap();
        site.fails(&format!("{name}` {OPEN}"), &good);
        fs::read(&path).unwrap();
        assert_eq!(site.within(100), None);
        file.write_all(b"preprocess: []\n").unwrap();
        drop(file);
        site.follows_the_files();
    }
}

#[test]
fn a_table_whose_writer_has_yet_to_write_is_not_taken_for_an_empty_one() {
    let mut site = Site::new();
    let (good, path) = (site.digest(), site.path("etc/staff.txt"));
    fs::remove_file(&path).unwrap();
    let mut file = File::create(&path).unwrap();
    site.fails(&format!("staff.txt` {OPEN}"), &good);
    file.write_all(b"bob\n").unwrap();
    drop(file);
    site.follows_the_files();
}

#[test]
fn a_marked_file_that_is_cut_off_anywhere_does_not_load() {
    let whole = "# jobweir: begin\nexempt: {User: bob}\npreprocess: []\n# jobweir: end";
    let load = |policy: &str, table: &str| {
        let folder = Folder::with(&[("policy.yaml", policy), ("staff.txt", table)]);
        Revision::load(&folder.path().join("policy.yaml")).map(drop).map_err(|error| error.to_string())
    };
    for end in 0..whole.len() {
        assert!(load(&whole[..end], "").is_err(), "{}", &whole[..end]);
    }
    load(whole, "").unwrap();
    let with_table = "tables: {staff: {File: staff.txt}}";
    load(with_table, "\u{feff}#Jobweir: Begin\r\nalice\r\n# jobweir: end \r\n\r\n").unwrap();
    assert!(load(with_table, "\u{feff}#Jobweir: Begin\r\nalice\r\n").unwrap_err().contains("is cut off"));
}

#[test]
fn the_last_good_revision_outlives_a_restart_and_all_its_files() {
    let mut site = Site::new();
    site.folder.write("etc/staff.txt", "bob");
    let good = Some(site.follows_the_files());
    assert_eq!(fs::metadata(site.path("state/last-good")).unwrap().mode() & 0o777, 0o600);
    fs::remove_dir_all(site.path("etc")).unwrap();
    site.folder.write("etc/policy.yaml", BROKEN);
    for _ in 0..2 {
        site.restart();
        assert!(site.fails("queus", &good).is_restored);
    }
    furnish(&site.folder, "etc", "carol");
    site.follows_the_files();
}

#[test]
fn a_bad_table_and_a_bad_policy_hold_up_only_themselves() {
    let mut site = Site::new();
    let is_exempt = |site: &Site, user: &str| {
        let input = Input::submission(Job::new(), user, Arc::default());
        decide(site.reloader.in_force().unwrap().policy(), &input).is_accepted()
    };
    site.folder.write("etc/staff.txt", "bob\ncarol, dave, erin\n");
    site.folder.write("etc/policy.yaml", format!("{POLICY}preprocess: [{{Apply: {{Reject: closed}}}}]"));
    for _ in 0..2 {
        let state = site.outcome();
        assert!(state.error.is_none() && state.data_error.unwrap().contains("staff.txt:2"));
        assert!(is_exempt(&site, "alice") && !is_exempt(&site, "bob"));
        site.restart();
    }
    site.folder.write("etc/staff.txt", "bob\n");
    site.folder.write("etc/policy.yaml", BROKEN);
    let state = site.outcome();
    assert!(state.data_error.is_none() && state.error.unwrap().contains("queus"));
    assert!(!is_exempt(&site, "alice") && is_exempt(&site, "bob"));
}

#[test]
fn a_rewrite_of_one_file_stores_no_other_again() {
    let mut site = Site::new();
    let stored = |site: &Site| {
        let files = fs::read_dir(site.path("state/last-good.sources")).unwrap().map(Result::unwrap);
        Vec::from_iter(files.map(|file| (file.file_name(), file.metadata().unwrap().ino())))
    };
    site.folder.write("etc/data/large", vec![1; 1 << 20]);
    site.follows_the_files();
    let before = stored(&site);
    site.folder.write("etc/staff.txt", "bob");
    site.follows_the_files();
    assert!(before.len() == 1 && stored(&site) == before);
    assert!(fs::metadata(site.path("state/last-good")).unwrap().len() < 1 << 16);
    site.folder.write("etc/data/large", vec![2; 1 << 20]);
    site.follows_the_files();
    assert!(stored(&site).len() == 1 && stored(&site) != before);
}

#[test]
fn a_stored_copy_of_version_1_stands_in() {
    let mut site = Site::new();
    let (path, policy) = (site.path("etc/policy.yaml"), "exempt: {User: bob}");
    site.folder.write("etc/policy.yaml", policy);
    let good = Some(site.follows_the_files());
    // In postcard's encoding: the policy's path, a map with one file, and a map of no folders.
    let text = |text: &str| {
        [&[u8::try_from(text.len()).ok().filter(|it| *it < 128).unwrap()], text.as_bytes()].concat()
    };
    let name = text(path.to_str().unwrap());
    let content = [&name[..], &[1], &name, &text(policy), &[0]].concat();
    site.folder.write(
        "state/last-good",
        [b"jobweir last-good 1\n", &Sha256::digest(&content)[..], &content].concat(),
    );
    site.folder.write("etc/policy.yaml", BROKEN);
    site.restart();
    assert!(site.fails("queus", &good).is_restored);
}

#[test]
fn a_stored_copy_that_is_damaged_or_of_another_version_is_not_used() {
    let mut site = Site::new();
    let stored = fs::read(site.path("state/last-good")).unwrap();
    site.folder.write("etc/policy.yaml", BROKEN);
    let altered = |from: &str, to: u8| {
        let mut bytes = stored.clone();
        bytes[stored.windows(from.len()).position(|found| found == from.as_bytes()).unwrap()] = to;
        bytes
    };
    let cut = stored[..stored.len() - 1].to_vec();
    for (bytes, words) in
        [(altered("alice", b'x'), "damaged"), (cut, "damaged"), (altered("2\n", b'9'), "format")]
    {
        site.folder.write("state/last-good", bytes);
        site.restart();
        assert!(site.fails("queus", &None).storage_error.unwrap().contains(words));
    }
}

#[test]
fn a_revision_that_cannot_be_stored_runs_and_is_stored_later() {
    let mut site = Site::new();
    fs::remove_dir_all(site.path("state")).unwrap();
    site.folder.write("state", "in the way");
    site.restart();
    let outcome = site.within(4).unwrap();
    assert!(outcome.revision.is_some() && outcome.storage_error.unwrap().contains("cannot keep"));
    fs::remove_file(site.path("state")).unwrap();
    assert_eq!(site.within(70).unwrap().storage_error, None);
    assert!(site.path("state/last-good").is_file());
}

#[test]
fn an_old_revision_is_freed_by_the_reloader_and_not_by_its_last_user() {
    let mut site = Site::new();
    let in_use = site.reloader.in_force().unwrap();
    let old = Arc::downgrade(&in_use);
    site.folder.write("etc/staff.txt", "bob");
    site.follows_the_files();
    site.poll();
    drop(in_use);
    assert_eq!(old.strong_count(), 1);
    site.poll();
    assert_eq!(old.strong_count(), 0);
}

#[test]
fn at_a_start_the_stored_revision_stands_in_until_the_files_have_loaded() {
    let mut site = Site::new();
    let stored = site.digest();
    site.folder.write("etc/site.wasm", generating("", "nop"));
    site.restart();
    assert_eq!([site.reloader.restore_last_good(), site.digest()], [stored.clone(), stored.clone()]);
    assert_ne!(Some(site.follows_the_files()), stored);
}

#[test]
fn an_included_file_is_followed_and_kept_like_any_other() {
    let mut site = Site::new();
    site.folder.write("shared/part.yaml", "defaults: {TimeLimit: 30}");
    site.folder.write("etc/policy.yaml", format!("{POLICY}include: ../shared/part.yaml"));
    let first = site.follows_the_files();
    site.folder.write("shared/part.yaml", "defaults: {TimeLimit: 120}");
    let second = site.follows_the_files();
    assert_ne!(first, second);

    site.folder.write("shared/part.yaml", BROKEN);
    site.fails("shared/part.yaml:1", &Some(second.clone()));
    fs::remove_dir_all(site.path("shared")).unwrap();
    site.restart();
    site.fails("part.yaml", &Some(second));
}
