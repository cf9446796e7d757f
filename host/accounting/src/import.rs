//! What slurmdbd holds, as the sections of a policy.

use jobweir_policy::Text;
use serde_json::{Map, Value as Json, json};

use crate::{Account, Accounting, Kind, Member, ROOT, Settings, Subject, Value, fault};

/// The sections that declare some accounting.
#[derive(Clone, Debug, Default)]
pub struct Import {
    /// The entries of `qos`.
    pub qos: Map<String, Json>,
    /// The entries of `accounts`, each followed by those under it.
    pub accounts: Map<String, Json>,
    /// What no policy can declare.
    pub left_out: Vec<String>,
}

impl Import {
    /// Declares all that can be declared, without what Slurm would fill in by itself.
    pub fn of(accounting: &Accounting) -> Self {
        let mut import = Self::default();
        for (name, own) in &accounting.qos {
            if let Some(options) = import.options(&Subject::Qos(name.clone()), own, &[("Description", name)])
            {
                import.qos.insert(name.to_string(), options.into());
            }
        }
        let memberships = accounting.memberships();
        for (name, account) in accounting.top_down() {
            let is_chosen = |user: &Text| {
                accounting.default_accounts.get(user) == Some(name) && memberships[user].len() > 1
            };
            if let Some(options) = import.account(name, account, is_chosen) {
                import.accounts.insert(name.to_string(), options.into());
            }
        }
        import
    }

    fn account(
        &mut self,
        name: &Text,
        account: &Account,
        is_chosen: impl Fn(&Text) -> bool,
    ) -> Option<Map<String, Json>> {
        let parent = account.parent.as_ref().filter(|parent| *parent != ROOT);
        let made_up = [("Description", name), ("Organization", parent.unwrap_or(name))];
        let mut own = self.options(&Subject::Account(name.clone()), &account.settings, &made_up)?;
        let mut options = Map::new();
        if let Some(parent) = account.parent.as_ref().filter(|parent| fault::is_name(parent)) {
            options.insert("Parent".into(), parent.as_str().into());
        }
        options.append(&mut own);
        let can_stay = |user: &&Text| self.can_name(&Subject::Coordinator(name.clone(), (*user).clone()));
        let coordinators = Vec::from_iter(account.coordinators.iter().filter(can_stay).map(Text::as_str));
        if !coordinators.is_empty() {
            options.insert("Coordinators".into(), coordinators.into());
        }
        let mut users = Map::new();
        for associations in Vec::from_iter(&account.users).chunk_by(|one, other| one.0.user == other.0.user) {
            let user = &associations[0].0.user;
            users.extend(self.user(name, associations, is_chosen(user)).map(|own| (user.to_string(), own)));
        }
        if !users.is_empty() {
            options.insert("Users".into(), users.into());
        }
        Some(options)
    }

    /// A user's options, or a list of them if they have associations for several partitions.
    fn user(
        &mut self,
        account: &Text,
        associations: &[(&Member, &Settings)],
        is_default: bool,
    ) -> Option<Json> {
        let mut each = Vec::<Json>::new();
        for (member, own) in associations {
            let subject = Subject::User(account.clone(), (*member).clone());
            let Some(mut own) = self.options(&subject, own, &[]) else { continue };
            let mut options = Map::new();
            options.extend(member.partition.as_ref().map(|name| ("Partition".into(), name.as_str().into())));
            options.extend((is_default && each.is_empty()).then(|| ("Default".into(), true.into())));
            options.append(&mut own);
            each.push(options.into());
        }
        if each.len() > 1 { Some(each.into()) } else { each.pop() }
    }

    fn options(
        &mut self,
        subject: &Subject,
        own: &Settings,
        made_up: &[(&str, &Text)],
    ) -> Option<Map<String, Json>> {
        self.can_name(subject).then_some(())?;
        let mut options = Map::new();
        for setting in subject.options() {
            let Some(value) = own.get(setting.name) else { continue };
            if let Some(fault) = fault::in_value(setting, value) {
                self.left_out.push(format!("{} of {subject}: {}", setting.name, fault.message));
            } else if !matches!(value, Value::Word(text) if made_up.contains(&(setting.name, text))) {
                options.insert(setting.name.into(), spelled(setting.kind, value));
            }
        }
        Some(options)
    }

    fn can_name(&mut self, subject: &Subject) -> bool {
        if !subject.can_be_named() {
            self.left_out.push(format!("{subject}: its name cannot be given to sacctmgr safely"));
        }
        subject.can_be_named()
    }
}

fn spelled(kind: Kind, value: &Value) -> Json {
    let text = kind.show(value);
    match value {
        Value::Names(names) => json!(names),
        Value::Word(_) => text.into(),
        _ => text.parse().map_or_else(|_| text.as_str().into(), Json::Number),
    }
}
