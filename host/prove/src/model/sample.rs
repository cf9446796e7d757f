//! Of thousands of users and accounts, the formulas spell out a sample: a few, and a few more for each name in the
//! policy. A fact about any other is an unknown function with the values that the facts have somewhere. That only adds
//! jobs, so a proof holds for everyone.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use indexmap::IndexSet;
use jobweir_policy::ir::{Arithmetic, AssociationFact, Expr, Fact, Ir, Rule, Unary};
use jobweir_policy::{ClusterFacts, Kind, Text, UserFacts, Value};
use rustc_hash::FxHashMap;

use super::{Scope, World, within};
use crate::logic::{Bit, Domain, Operation, Sort, Term};

/// Up to so many users, or accounts, are all spelled out.
const MAX_SPELLED_OUT: usize = 200;
/// How many are in every sample.
const ALWAYS: usize = 8;
/// An unknown fact with up to so many values is a choice among them.
const MAX_VALUES: usize = 16;

/// How a user has to do with a name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Member,
    Default,
    Associate,
    Coordinator,
}

/// An index of the facts, if they are many.
pub(super) struct Census<'c> {
    facts: &'c ClusterFacts,
    /// For the name of a group, an account or a QOS, the first user in each role, ordinary ones before others.
    users: FxHashMap<&'c str, Vec<(Role, &'c Text)>>,
    /// For an account, the first that is right below it.
    children: FxHashMap<&'c str, &'c Text>,
    /// The first ordinary users, an administrator, and those with the lowest and the highest of each number.
    always: Vec<&'c Text>,
    pub admins: Vec<&'c Text>,
    /// Whether some association is for one partition alone.
    pub has_partitions: bool,
    /// By the name of the fact.
    values: RefCell<HashMap<String, Values>>,
}

/// The users and accounts that are spelled out.
pub(super) struct Sample<'s> {
    pub users: BTreeMap<&'s Text, &'s UserFacts>,
    pub accounts: BTreeSet<&'s Text>,
    /// The names in the policy, if a sample is needed.
    pub words: Vec<&'s Text>,
}

/// What a fact is for one or another.
enum Values {
    Few(BTreeSet<Option<Value>>),
    Texts(Domain),
    /// The lowest and the highest.
    Numbers([i64; 2]),
}

impl<'c> Census<'c> {
    pub fn new(irs: &[&Ir], facts: &'c ClusterFacts) -> Self {
        let (admins, ordinary): (Vec<_>, Vec<_>) = facts.users.iter().partition(|(_, user)| user.admin);
        let uid = |(_, user): &&(&Text, &UserFacts)| user.uid;
        let extremes = [admins.first(), ordinary.iter().min_by_key(uid), ordinary.iter().max_by_key(uid)];
        let always = ordinary.iter().take(ALWAYS).chain(extremes.into_iter().flatten());
        let mut census = Self {
            facts,
            users: FxHashMap::default(),
            children: FxHashMap::default(),
            always: always.map(|(name, _)| *name).collect(),
            admins: admins.iter().map(|(name, _)| *name).collect(),
            has_partitions: facts
                .users
                .values()
                .flat_map(|it| &it.associations)
                .any(|it| it.partition.is_some()),
            values: RefCell::default(),
        };
        if census.is_large() {
            let read = irs
                .iter()
                .flat_map(|ir| within(ir, ir.rules.iter().chain(&ir.invariants).flat_map(Rule::operands)));
            let read = read.filter_map(|it| {
                if let Expr::Fact(Fact::OfAssociation(fact, ..)) = it { Some(*fact) } else { None }
            });
            IndexSet::<_>::from_iter(read).into_iter().for_each(|fact| census.add_extremes(fact));
            ordinary.into_iter().chain(admins).for_each(|(name, user)| census.add(name, user));
            for (name, parent) in
                facts.accounts.iter().filter_map(|(name, it)| Some((name, it.parent.as_ref()?)))
            {
                census.children.entry(parent).or_insert(name);
            }
        }
        census
    }

    pub fn is_large(&self) -> bool {
        self.facts.users.len().max(self.facts.accounts.len()) > MAX_SPELLED_OUT
    }

    /// Adds the users with the lowest and the highest of a fact, such as one whose allocation is spent.
    fn add_extremes(&mut self, fact: AssociationFact) {
        let facts = self.facts;
        let values = facts.users.iter().flat_map(|(name, user)| {
            user.associations.iter().filter_map(move |it| Some((fact.of(it, user, facts)?, name)))
        });
        let values = Vec::from_iter(values);
        self.always.extend(values.iter().min().into_iter().chain(values.iter().max()).map(|(_, name)| *name));
    }

    fn add(&mut self, name: &'c Text, user: &'c UserFacts) {
        let accounts = user.default_account.iter().flat_map(|account| self.facts.lineage(account));
        let qos = user.associations.iter().flat_map(|it| &it.default_qos).chain(&user.default_qos);
        let roles = (user.groups.iter().map(|group| (Role::Member, group)))
            .chain(accounts.chain(qos).map(|default| (Role::Default, default)))
            .chain(user.associations.iter().map(|it| (Role::Associate, &it.account)))
            .chain(user.coordinates.iter().map(|account| (Role::Coordinator, account)));
        for (role, word) in roles {
            let known = self.users.entry(word).or_default();
            if known.iter().all(|(taken, _)| *taken != role) {
                known.push((role, name));
            }
        }
    }

    pub fn sample(&self, irs: &[&'c Ir], scope: &Scope) -> Sample<'c> {
        let ClusterFacts { users, accounts, .. } = self.facts;
        let is_whole = |count| scope.has_all_facts || count <= MAX_SPELLED_OUT;
        let words = if self.is_large() || scope.rules.is_some() {
            irs.iter().flat_map(|ir| words(ir, scope)).collect()
        } else {
            Vec::new()
        };
        let users: BTreeMap<_, _> = if is_whole(users.len()) {
            users.iter().collect()
        } else {
            let related = words.iter().filter_map(|word| self.users.get(word.as_str())).flatten();
            let names = related.map(|(_, name)| name).chain(&words).chain(&self.always);
            names.filter_map(|name| users.get_key_value(*name)).collect()
        };
        let accounts = if is_whole(accounts.len()) {
            accounts.keys().collect()
        } else {
            let below = words.iter().filter_map(|word| self.children.get(word.as_str())).chain(&words);
            let theirs = users.values().flat_map(|user| &user.default_account);
            let names = below.copied().chain(theirs).chain(accounts.keys().take(ALWAYS));
            names.filter_map(|name| Some(accounts.get_key_value(name)?.0)).collect()
        };
        Sample { users, accounts, words }
    }
}

/// The names in the rules that are tried, with the first few of each table.
fn words<'i>(ir: &'i Ir, scope: &Scope) -> Vec<&'i Text> {
    let rules: Vec<_> = match &scope.rules {
        Some(rules) => rules.iter().map(|rule| &ir.rules[*rule]).collect(),
        None => ir.rules.iter().chain(&ir.invariants).collect(),
    };
    let of_expression = |expression: &'i Expr| match expression {
        Expr::Constant(Some(Value::Text(text))) => vec![text],
        Expr::Unary(Unary::InTable(table) | Unary::Lookup(table), _) => {
            ir.tables[*table].keys().take(ALWAYS).collect()
        }
        _ => Vec::new(),
    };
    within(ir, rules.into_iter().flat_map(Rule::operands)).flat_map(of_expression).collect()
}

impl Values {
    fn of(values: impl Iterator<Item = Option<Value>>) -> Self {
        let mut few = BTreeSet::from([None]);
        let (mut domain, mut has_texts) = (
            Domain { is_never_empty: true, is_lower_case: true, is_one_name: true, ..Domain::default() },
            false,
        );
        let [mut low, mut high] = [i64::MAX, i64::MIN];
        for value in values {
            if let Some(Value::Number(number)) = value {
                [low, high] = [low.min(number), high.max(number)];
            }
            if let Some(Value::Text(text)) = &value {
                has_texts = true;
                domain.is_never_empty &= !text.is_empty();
                domain.is_lower_case &= !text.bytes().any(|byte| byte.is_ascii_uppercase());
                domain.is_one_name &= !text.contains(',');
            }
            if few.len() <= MAX_VALUES {
                few.insert(value);
            }
        }
        match has_texts {
            _ if few.len() <= MAX_VALUES => Self::Few(few),
            true => Self::Texts(domain),
            false => Self::Numbers([low, high]),
        }
    }
}

impl World<'_> {
    /// A fact about something that is not in the sample, and has none if it is not in the facts either. `values`
    /// gives all that it can be, and it depends on nothing but `subject` and `more`.
    pub(super) fn unknown_fact<V: Iterator<Item = Option<Value>>>(
        &self,
        name: &str,
        subject: Term,
        more: &[Term],
        values: impl FnOnce() -> V,
    ) -> Term {
        let logic = &self.logic;
        if self.scope.is_for_witnesses {
            return Term::None;
        }
        let operands = Vec::from_iter([subject].iter().chain(more).map(|term| logic.atoms(*term)));
        let part = |part: &str, sort| {
            logic.apply(Operation::Unknown(format!("{name} {part}").into()), &operands, sort)
        };
        let mut known = self.survey.census.values.borrow_mut();
        let value = match known.entry(name.to_owned()).or_insert_with(|| Values::of(values())) {
            Values::Few(values) => {
                let each = values.iter().flatten().enumerate();
                let is_it = |place| part(&format!("is {place}"), Sort::Flag).holds();
                logic.first_of(
                    each.map(|(place, value)| (is_it(place), logic.constant(value.clone()))),
                    Term::None,
                )
            }
            Values::Texts(domain) => {
                logic.only_if(part("is set", Sort::Flag).holds(), part("is", Sort::Text(*domain)))
            }
            Values::Numbers([low, high]) => {
                let number = logic.arithmetic(
                    part("is", Sort::Optional(Kind::Count)),
                    Arithmetic::Min,
                    logic.number(*high),
                );
                logic.arithmetic(number, Arithmetic::Max, logic.number(*low))
            }
        };
        let value = logic.only_if(logic.is_set(subject), value);
        if logic.is_set(value) != Bit::FALSE {
            self.plain_grants.borrow_mut().insert(!logic.is_set(value));
        }
        value
    }
}
