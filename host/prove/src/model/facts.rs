//! The call's surroundings and the cluster's facts, as formulas.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use jobweir_policy::ir::{Arithmetic, Context, Fact};
use jobweir_policy::syntax::names;
use jobweir_policy::{AssociationFacts, Text, UNLIMITED, UserFacts, Value};

use super::World;
use super::frame::Frame;
use crate::logic::{Bit, Term};

impl World<'_> {
    /// A look-up by name in a section of the facts.
    fn by_name<'f, T: 'f>(
        &self,
        name: Term,
        section: impl IntoIterator<Item = (&'f Text, T)>,
        value: impl Fn(T) -> Term,
    ) -> Term {
        let logic = &self.logic;
        let entries = section
            .into_iter()
            .map(|(key, facts)| (key, value(facts)))
            .filter(|(_, value)| *value != Term::None);
        logic.first_of(
            entries.map(|(key, value)| (logic.equal(name, logic.constant(key.clone())), value)),
            Term::None,
        )
    }

    fn of_user<V: Into<Value>>(&self, fact: impl Fn(&UserFacts) -> Option<V>) -> Term {
        self.by_name(self.user, &self.facts.users, |facts| self.logic.optional(fact(facts)))
    }

    fn is_root(&self, person: Term) -> Bit {
        self.logic.equal(person, self.logic.constant("root"))
    }

    pub fn is_admin(&self, person: Term) -> Bit {
        let listed = self
            .by_name(person, self.facts.users.iter().filter(|(_, facts)| facts.admin), |_| Bit::TRUE.into());
        self.logic.any([self.is_root(person), listed.holds()])
    }

    /// Whether a person is one of the ordinary users that the facts list, if they list any.
    pub fn is_ordinary(&self, person: Term) -> Bit {
        let mut ordinary = self.facts.users.iter().filter(|(_, facts)| !facts.admin).take(8).peekable();
        match ordinary.peek() {
            Some(_) => self.by_name(person, ordinary, |_| Bit::TRUE.into()).holds(),
            None => !self.is_admin(person),
        }
    }

    fn utc_offset(&self, zone: &TimeZone) -> Term {
        let (logic, start) = (&self.logic, Timestamp::UNIX_EPOCH);
        let changes = zone.following(start).take_while(|it| it.timestamp().as_second() <= u32::MAX.into());
        changes.fold(logic.number(zone.to_offset(start).seconds().into()), |before, change| {
            let is_before = logic.less(self.now, logic.number(change.timestamp().as_second()));
            logic.choose(is_before, before, logic.number(change.offset().seconds().into()))
        })
    }

    fn until_maintenance(&self) -> Term {
        let logic = &self.logic;
        self.facts.reservations.values().filter(|facts| facts.maintenance).fold(
            Term::None,
            |soonest, facts| {
                let seconds = logic.arithmetic(logic.number(facts.start), Arithmetic::Subtract, self.now);
                let seconds = logic.arithmetic(seconds, Arithmetic::Max, logic.number(0));
                let is_ahead = logic.less(self.now, logic.number(facts.end.unwrap_or(UNLIMITED)));
                let minutes =
                    logic.only_if(is_ahead, logic.arithmetic(seconds, Arithmetic::Divide, logic.number(60)));
                logic.or_else(
                    logic.arithmetic(soonest, Arithmetic::Min, minutes),
                    logic.or_else(soonest, minutes),
                )
            },
        )
    }

    /// Something about the owner's association, or else about an owner who has none there.
    fn of_association(
        &self,
        [account, partition]: [Term; 2],
        fact: impl Fn(&UserFacts, Option<&AssociationFacts>) -> Term,
    ) -> Term {
        let logic = &self.logic;
        let is = |term, name: &Text| logic.equal(term, logic.constant(name.clone()));
        self.by_name(self.user, &self.facts.users, |facts| {
            let mut associations: Vec<_> = facts.associations.iter().collect();
            associations.sort_by_key(|association| association.partition.is_none());
            let each = associations.into_iter().map(|association| {
                let is_there = association.partition.as_ref().map_or(Bit::TRUE, |name| is(partition, name));
                (logic.all([is(account, &association.account), is_there]), fact(facts, Some(association)))
            });
            logic.first_of(each, fact(facts, None))
        })
    }

    fn is_among<'n>(&self, name: Term, names: impl Iterator<Item = &'n str>) -> Bit {
        self.logic.any(names.map(|other| self.logic.equal(name, self.logic.constant(other))))
    }

    fn may_use(&self, association: [Term; 2], qos: Term) -> Term {
        self.of_association(association, |_, association| {
            let allowed = association.and_then(|association| association.allowed_qos(self.facts));
            allowed.map_or(Term::None, |allowed| {
                self.logic.flag(self.logic.is_set(qos), self.is_among(qos, names::split(allowed)))
            })
        })
    }

    fn coordinates(&self, person: Term, account: Term) -> Bit {
        let coordinators = self.facts.users.iter().filter(|(_, facts)| !facts.coordinates.is_empty());
        let is_theirs = |facts: &UserFacts| {
            let is_below =
                |name: &&Text| self.facts.lineage(name).any(|above| facts.coordinates.contains(above));
            let theirs = self.facts.accounts.keys().filter(is_below).chain(&facts.coordinates);
            self.is_among(account, theirs.map(Text::as_str)).into()
        };
        self.by_name(person, coordinators, is_theirs).holds()
    }
}

impl Frame<'_> {
    pub(super) fn context(&self, context: Context) -> Term {
        let (world, logic) = (self.world, self.logic);
        match context {
            Context::User => world.user,
            Context::Uid => logic.or_else(
                world.of_user(|facts| facts.uid),
                logic.only_if(world.is_root(world.user), logic.number(0)),
            ),
            Context::Groups => {
                world.of_user(|facts| (!facts.groups.is_empty()).then(|| facts.groups.join(",")))
            }
            Context::Actor => self.actor,
            Context::ActorIsAdmin => world.is_admin(self.actor).into(),
            Context::Cluster => logic.optional(world.facts.name.clone()),
            Context::IsUpdate => Bit::from(self.before.is_some()).into(),
            Context::HasStarted => Bit::FALSE.into(),
            Context::Since(release) => Bit::from(world.facts.release.unwrap_or_default() >= release).into(),
            Context::Now => world.now,
            Context::UtcOffset => world.utc_offset(&self.ir.settings.time_zone),
            Context::Tasks => Term::None,
            Context::ExceptionIsOpen(exception) => {
                let policy = world.irs.iter().position(|ir| std::ptr::eq(*ir, self.ir)).unwrap_or_default();
                world.exceptions[policy][exception].into()
            }
            Context::UntilMaintenance => world.until_maintenance(),
            Context::DefaultAccount => world.of_user(|facts| facts.default_account.clone()),
            Context::DefaultPartition => logic.optional(
                world.facts.partitions.iter().find(|(_, facts)| facts.default).map(|(name, _)| name.clone()),
            ),
            Context::Enforces(what) => Bit::from(world.facts.enforce.contains(&what)).into(),
            Context::HasPartitionQos => {
                Bit::from(world.facts.partitions.values().any(|facts| facts.qos.is_some())).into()
            }
        }
    }

    pub(super) fn fact(&mut self, fact: Fact) -> Term {
        let (world, logic, facts) = (self.world, self.logic, self.world.facts);
        match fact {
            Fact::MaxTime(name) => world.by_name(self.value(name), &facts.partitions, |facts| {
                logic.number(facts.max_time.unwrap_or(UNLIMITED))
            }),
            Fact::DefaultTime(name) => {
                world.by_name(self.value(name), &facts.partitions, |facts| logic.optional(facts.default_time))
            }
            Fact::CpusPerNode(name) => world
                .by_name(self.value(name), &facts.partitions, |facts| logic.optional(facts.cpus_per_node)),
            Fact::Alternate(name) => {
                let names = facts.partitions.keys().map(|name| (name, name));
                world.by_name(self.value(name), names, |name| logic.optional(facts.alternate(name).cloned()))
            }
            Fact::ReservedPartition(name) => world.by_name(self.value(name), &facts.reservations, |facts| {
                logic.optional(facts.partition.clone())
            }),
            Fact::MaxWall(name) => {
                world.by_name(self.value(name), &facts.qos, |facts| logic.optional(facts.max_wall))
            }
            Fact::Ancestors(account) => {
                let (account, names) = (self.value(account), facts.accounts.keys().map(|name| (name, name)));
                logic.or_else(
                    world.by_name(account, names, |name| logic.constant(facts.ancestors(name))),
                    account,
                )
            }
            Fact::DefaultQos(account, partition) => {
                world.of_association([self.value(account), self.value(partition)], |user, association| {
                    let own = association.and_then(|association| association.default_qos.as_ref());
                    logic.optional(own.or(user.default_qos.as_ref()).cloned())
                })
            }
            Fact::OfPartition(fact, name) => {
                world.by_name(self.value(name), &facts.partitions, |facts| logic.optional(fact.of(facts)))
            }
            Fact::OfQos(fact, name) => {
                world.by_name(self.value(name), &facts.qos, |facts| logic.optional(fact.of(facts)))
            }
            Fact::OfAssociation(fact, account, partition) => {
                world.of_association([self.value(account), self.value(partition)], |user, association| {
                    logic.optional(association.and_then(|association| fact.of(association, user, facts)))
                })
            }
            Fact::MayUse(account, partition, qos) => {
                world.may_use([self.value(account), self.value(partition)], self.value(qos))
            }
            // It only refuses early, and for the moment.
            Fact::TooManyJobs(_) => Term::None,
            Fact::Coordinates(account) => world.coordinates(self.actor, self.value(account)).into(),
        }
    }
}
