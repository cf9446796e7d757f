//! Who owns a job and who is calling, as far as that is known without waiting.

use jobweir_policy::{Field, Input, Text};
use smallvec::SmallVec;

use crate::active_policy::ActivePolicy;
use crate::facts::Lists;
use crate::logins::{Logins, Lookup};
use crate::slurm::Call;

/// The fields of an input that the name service has yet to give, each with the uid to ask about.
#[derive(Default)]
pub struct PendingLookups(SmallVec<[(Field, u32); 3]>);

/// Fills in what Slurm knows, and what the name service has said. Until it is looked up, the name of a user whom
/// accounting lacks is the uid. Groups that only the journal wants are left for its thread.
pub fn identify(
    call: &Call<'_>,
    active: &ActivePolicy,
    logins: &Logins,
    input: &mut Input,
) -> PendingLookups {
    let (owner, actor) = (call.owner(), call.actor());
    let (mut lookups, sent) = (PendingLookups::default(), call.owner_login());
    let mut name = |field, uid: u32, accounted: Option<Text>| {
        let known = accounted.or_else(|| Some(sent.as_ref().filter(|_| uid == owner)?.name.clone()));
        known.unwrap_or_else(|| {
            lookups.0.push((field, uid));
            uid.to_string().into()
        })
    };
    let caller = call.user(actor, active.reads(Field::ActorIsCoordinator));
    let user = if actor == owner { caller.clone() } else { call.user(owner, false) };
    input.user = name(Field::User, owner, user.as_ref().map(|user| user.name.clone()));
    input.actor = name(Field::Actor, actor, caller.as_ref().map(|caller| caller.name.clone()));
    input.actor_coordinates = caller.map(|caller| caller.coordinates).unwrap_or_default();
    input.actor_is_admin = call.actor_is_admin();
    input.user_facts.uid = Some(owner.into());
    input.user_facts.admin = call.owner_is_admin();
    input.user_facts.default_account = user.and_then(|user| user.default_account);
    let groups = (Field::Groups, owner);
    if let Some(login) = sent {
        input.user_facts.groups = login.groups;
        lookups.fill(logins, input);
    } else if active.reads(Field::Groups) {
        lookups.0.push(groups);
        lookups.fill(logins, input);
    } else {
        lookups.fill(logins, input);
        lookups.0.push(groups);
    }
    lookups
}

impl PendingLookups {
    /// Fills in what has been looked up, and asks for all the rest, so that one retry is enough.
    pub fn fill(&mut self, logins: &Logins, input: &mut Input) {
        self.0.retain(|(field, uid)| {
            let Lookup::Known(login) = logins.get(*uid) else { return true };
            match field {
                Field::User => input.user = login.name.clone(),
                Field::Actor => input.actor = login.name.clone(),
                _ => input.user_facts.groups.clone_from(&login.groups),
            }
            false
        });
    }

    /// A uid that must be looked up before these fields can be read.
    pub fn needed_for(&self, reads: impl Fn(Field) -> bool) -> Option<u32> {
        self.0.iter().find_map(|(field, uid)| reads(*field).then_some(*uid))
    }

    /// Whether the name service is still working on one of these lookups.
    pub fn are_in_flight(&self, logins: &Logins) -> bool {
        self.0.iter().any(|(_, uid)| logins.is_asking(*uid))
    }
}
