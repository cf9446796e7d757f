//! The things that a plan adds, changes and removes.

use std::fmt;

use jobweir_policy::Text;

use crate::setting::{self, Setting};
use crate::{Member, fault};

/// Something in slurmdbd.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    /// A QOS.
    Qos(Text),
    /// An account.
    Account(Text),
    /// An account, and a user's association with it.
    User(Text, Member),
    /// An account, and a user who coordinates it.
    Coordinator(Text, Text),
}

impl Subject {
    /// What sacctmgr calls its kind, then its name, its account and its partition.
    pub fn parts(&self) -> (&'static str, &Text, Option<&Text>, Option<&Text>) {
        match self {
            Self::Qos(name) => ("qos", name, None, None),
            Self::Account(name) => ("account", name, None, None),
            Self::User(account, member) => ("user", &member.user, Some(account), member.partition.as_ref()),
            Self::Coordinator(account, user) => ("coordinator", user, Some(account), None),
        }
    }

    /// Whether a command can name it safely. slurmdbd may hold names that no policy can.
    pub(crate) fn can_be_named(&self) -> bool {
        let (_, name, account, partition) = self.parts();
        [Some(name), account, partition].into_iter().flatten().all(|name| fault::is_name(name))
    }

    /// The options that it can have.
    pub(crate) fn options(&self) -> Vec<&'static Setting> {
        match self {
            Self::Qos(_) => setting::of_qos().collect(),
            Self::Account(_) => setting::of_account().collect(),
            Self::User(..) => setting::of_user().collect(),
            Self::Coordinator(..) => Vec::new(),
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Qos(name) => write!(f, "QOS `{name}`"),
            Self::Account(name) => write!(f, "account `{name}`"),
            Self::User(account, Member { user, partition: None }) => {
                write!(f, "user `{user}` in `{account}`")
            }
            Self::User(account, Member { user, partition: Some(partition) }) => {
                write!(f, "user `{user}` in `{account}` on `{partition}`")
            }
            Self::Coordinator(account, user) => write!(f, "coordinator `{user}` of `{account}`"),
        }
    }
}
