//! The call's surroundings and the cluster's facts, as formulas.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use jobweir_policy::ir::{Arithmetic, Context, Expr, Fact};
use jobweir_policy::syntax::names;
use jobweir_policy::{AssociationFacts, ClusterFacts, Text, UNLIMITED, UserFacts, Value};

use super::frame::Frame;
use super::{MANY_VALUES, World};
use crate::logic::{Bit, Term};

impl World<'_> {
    /// What stands beside a name, or else `otherwise`. No name is there twice.
    fn among<'n>(
        &self,
        name: Term,
        entries: impl Iterator<Item = (&'n Text, Term)>,
        otherwise: Term,
    ) -> Term {
        let (logic, mut by_value) = (&self.logic, IndexMap::<Term, Vec<Bit>>::new());
        for (key, value) in entries.filter(|(_, value)| *value != otherwise) {
            by_value.entry(value).or_default().push(logic.equal(name, logic.constant(key.clone())));
        }
        let has_many = by_value.len() > MANY_VALUES;
        let value =
            logic.first_of(by_value.into_iter().map(|(value, keys)| (logic.any(keys), value)), otherwise);
        if has_many {
            logic.keep_whole(value);
        }
        value
    }

    /// A look-up by name in a section of the facts. An excerpt of the policy spells out only the names that it uses.
    fn by_name<T, V: Into<Value>>(
        &self,
        fact: &str,
        name: Term,
        section: &BTreeMap<Text, T>,
        value: impl Fn(&Text, &T) -> Option<V>,
    ) -> Term {
        let logic = &self.logic;
        let entry = |(key, facts)| (key, logic.optional(value(key, facts)));
        if let Some(name) = logic.fixed_text(name) {
            return section.get_key_value(&*name).map_or(Term::None, |found| entry(found).1);
        }
        if self.scope.rules.is_none() || section.len() <= MANY_VALUES {
            return self.among(name, section.iter().map(entry), Term::None);
        }
        let literals = logic.literals(logic.text(name));
        let names = literals.iter().map(|it| &**it).chain(self.sample.words.iter().map(|it| it.as_str()));
        let known = BTreeMap::from_iter(names.filter_map(|name| section.get_key_value(name)).map(entry));
        let values = || section.iter().map(|(key, facts)| value(key, facts).map(Into::into));
        self.among(name, known.into_iter(), self.unknown_fact(fact, name, &[], values))
    }

    /// `known` of a person in the sample, and `unknown` of any other, if there are others.
    fn of_person(
        &self,
        person: Term,
        known: impl Fn(&UserFacts) -> Term,
        unknown: impl Fn() -> Term,
    ) -> Term {
        let users = &self.sample.users;
        let otherwise = if users.len() < self.facts.users.len() { unknown() } else { Term::None };
        self.among(person, users.iter().map(|(name, facts)| (*name, known(facts))), otherwise)
    }

    fn of_user<V: Into<Value>>(&self, context: Context, fact: impl Fn(&UserFacts) -> Option<V>) -> Term {
        let values = || self.facts.users.values().map(|facts| fact(facts).map(Into::into));
        let unknown = || self.unknown_fact(&format!("{context:?}"), self.user, &[], values);
        self.once(Expr::Context(context), Vec::new(), || {
            self.of_person(self.user, |facts| self.logic.optional(fact(facts)), unknown)
        })
    }

    /// Looks a fact up only once for the same operands.
    fn once(&self, fact: Expr, operands: Vec<Term>, look_up: impl FnOnce() -> Term) -> Term {
        let key = (fact, operands);
        let known = self.looked_up.borrow().get(&key).copied();
        known.unwrap_or_else(|| {
            let value = look_up();
            self.looked_up.borrow_mut().insert(key, value);
            value
        })
    }

    fn ancestors(&self, account: Term) -> Term {
        let (logic, facts, sample) = (&self.logic, self.facts, &self.sample.accounts);
        let values = || facts.accounts.keys().map(|name| Some(facts.ancestors(name).into()));
        let is_whole = sample.len() == facts.accounts.len();
        let otherwise =
            if is_whole { Term::None } else { self.unknown_fact("ancestors", account, &[], values) };
        let known = sample.iter().map(|name| (*name, logic.constant(facts.ancestors(name))));
        logic.or_else(self.among(account, known, otherwise), account)
    }

    fn is_root(&self, person: Term) -> Bit {
        self.logic.equal(person, self.logic.constant("root"))
    }

    pub fn is_admin(&self, person: Term) -> Bit {
        let admins = || self.survey.census.admins.iter().map(|name| name.as_str()).chain(["root"]);
        self.once(Expr::Context(Context::ActorIsAdmin), vec![person], || {
            self.is_among(person, admins()).into()
        })
        .holds()
    }

    /// Whether a person is one of the ordinary users that the facts list, if they list any.
    pub fn is_ordinary(&self, person: Term) -> Bit {
        let mut ordinary = self.sample.users.iter().filter(|(_, facts)| !facts.admin).take(8).peekable();
        match ordinary.peek() {
            Some(_) => self.is_among(person, ordinary.map(|(name, _)| name.as_str())),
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
        unknown: impl Fn() -> Term,
    ) -> Term {
        let logic = &self.logic;
        let is = |term, name: &Text| logic.equal(term, logic.constant(name.clone()));
        let known = |facts: &UserFacts| {
            let mut associations: Vec<_> = facts.associations.iter().collect();
            associations.sort_by_key(|association| association.partition.is_none());
            let each = associations.into_iter().map(|association| {
                let is_there = association.partition.as_ref().map_or(Bit::TRUE, |name| is(partition, name));
                (logic.all([is(account, &association.account), is_there]), fact(facts, Some(association)))
            });
            logic.first_of(each, fact(facts, None))
        };
        self.of_person(self.user, known, unknown)
    }

    /// The same, for a fact that has a value of its own for each association.
    fn value_of_association(
        &self,
        name: &str,
        place: [Term; 2],
        fact: impl Fn(&UserFacts, Option<&AssociationFacts>) -> Option<Value>,
    ) -> Term {
        let (users, fact) = (self.facts.users.values(), &fact);
        let values = || {
            let each =
                users.clone().flat_map(|user| user.associations.iter().map(move |it| fact(user, Some(it))));
            each.chain(users.clone().map(|user| fact(user, None)))
        };
        let causes = &place[..1 + usize::from(self.survey.census.has_partitions)];
        let unknown = || self.unknown_fact(name, self.user, causes, values);
        self.of_association(place, |user, association| self.logic.optional(fact(user, association)), unknown)
    }

    fn is_among<'n>(&self, name: Term, names: impl Iterator<Item = &'n str>) -> Bit {
        self.logic.any(names.map(|other| self.logic.equal(name, self.logic.constant(other))))
    }

    fn may_use(&self, [account, partition]: [Term; 2], qos: Term) -> Term {
        let known = |_: &UserFacts, association: Option<&AssociationFacts>| {
            let allowed = association.and_then(|association| association.allowed_qos(self.facts));
            allowed.map_or(Term::None, |allowed| {
                self.logic.flag(self.logic.is_set(qos), self.is_among(qos, names::split(allowed)))
            })
        };
        let values = || [true, false].into_iter().map(|flag| Some(flag.into()));
        let unknown = || self.unknown_fact("may use", self.user, &[account, partition, qos], values);
        self.of_association([account, partition], known, unknown)
    }

    fn coordinates(&self, person: Term, account: Term) -> Bit {
        let is_theirs = |facts: &UserFacts| {
            if facts.coordinates.is_empty() {
                return Term::None;
            }
            let is_below =
                |name: &&Text| self.facts.lineage(name).any(|above| facts.coordinates.contains(above));
            let theirs = self.facts.accounts.keys().filter(is_below).chain(&facts.coordinates);
            self.is_among(account, theirs.map(Text::as_str)).into()
        };
        let values = || self.facts.users.values().map(|it| (!it.coordinates.is_empty()).then(|| true.into()));
        self.of_person(person, is_theirs, || self.unknown_fact("coordinates", person, &[account], values))
            .holds()
    }
}

impl Frame<'_> {
    pub(super) fn context(&self, context: Context) -> Term {
        let (world, logic) = (self.world, self.logic);
        match context {
            Context::User => world.user,
            Context::Uid => logic.or_else(
                world.of_user(context, |facts| facts.uid),
                logic.only_if(world.is_root(world.user), logic.number(0)),
            ),
            Context::Groups => {
                world.of_user(context, |facts| (!facts.groups.is_empty()).then(|| facts.groups.join(",")))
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
            Context::DefaultAccount => world.of_user(context, |facts| facts.default_account.clone()),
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
        let expression = Expr::Fact(fact);
        let mut operands = Vec::from_iter(expression.operands().into_iter().map(|id| self.value(id)));
        operands.extend(matches!(fact, Fact::Coordinates(_)).then_some(self.actor));
        self.world.once(expression, operands, || self.look_up_fact(fact))
    }

    fn look_up_fact(&mut self, fact: Fact) -> Term {
        let (world, facts) = (self.world, self.world.facts);
        let title = match fact {
            Fact::OfPartition(fact, _) => format!("partition's {fact:?}"),
            Fact::OfQos(fact, _) => format!("QOS's {fact:?}"),
            Fact::OfAssociation(fact, ..) => format!("association's {fact:?}"),
            _ => format!("{:?}", std::mem::discriminant(&fact)),
        };
        let ClusterFacts { partitions, qos, reservations, .. } = facts;
        match fact {
            Fact::MaxTime(name) => {
                world.by_name(&title, self.value(name), partitions, |_, it| it.max_time.or(Some(UNLIMITED)))
            }
            Fact::DefaultTime(name) => {
                world.by_name(&title, self.value(name), partitions, |_, it| it.default_time)
            }
            Fact::CpusPerNode(name) => {
                world.by_name(&title, self.value(name), partitions, |_, it| it.cpus_per_node)
            }
            Fact::OfPartition(fact, name) => {
                world.by_name(&title, self.value(name), partitions, |_, it| fact.of(it))
            }
            Fact::Alternate(name) => {
                world.by_name(&title, self.value(name), partitions, |name, _| facts.alternate(name).cloned())
            }
            Fact::ReservedPartition(name) => {
                world.by_name(&title, self.value(name), reservations, |_, it| it.partition.clone())
            }
            Fact::MaxWall(name) => world.by_name(&title, self.value(name), qos, |_, it| it.max_wall),
            Fact::OfQos(fact, name) => world.by_name(&title, self.value(name), qos, |_, it| fact.of(it)),
            Fact::Ancestors(account) => world.ancestors(self.value(account)),
            Fact::DefaultQos(account, partition) => {
                let place = [self.value(account), self.value(partition)];
                world.value_of_association(&title, place, |user, association| {
                    let own = association.and_then(|association| association.default_qos.as_ref());
                    own.or(user.default_qos.as_ref()).cloned().map(Value::from)
                })
            }
            Fact::OfAssociation(fact, account, partition) => {
                let place = [self.value(account), self.value(partition)];
                world.value_of_association(&title, place, |user, association| {
                    fact.of(association?, user, facts)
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
