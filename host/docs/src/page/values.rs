//! Works out a template as far as the tables and the facts allow: one value for each partition, say.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use jobweir_policy::ir::{Arithmetic, Binary, Expr, Id, Ir, Unary};
use jobweir_policy::{ClusterFacts, Field, Kind, Text, UNLIMITED, Value};

/// A template with more cases than this is given as a range.
const MOST_CASES: usize = 1000;

/// The names that a rule's criteria leave for some fields.
pub type Scope = BTreeMap<Field, Vec<Text>>;

/// What a template comes to.
#[derive(Clone, PartialEq)]
pub enum Amount {
    Value(Value),
    /// It depends on the job in this way. The flag says whether the words already stand for a time or a size.
    Words(String, bool),
    /// From the least to the most of a table that is not shown, and what that depends on.
    Range(Value, Value, String),
}

/// What some templates come to for the jobs with these names.
pub struct Case {
    pub when: Vec<(Field, Text)>,
    pub amounts: Vec<Amount>,
}

/// Where the names that a field can have are listed: in a table or, without one, among the cluster's partitions.
type Lists = BTreeMap<Field, Vec<Option<usize>>>;

type Question = (Vec<Id>, Scope);

pub struct Values<'v> {
    pub ir: &'v Ir,
    facts: &'v ClusterFacts,
    /// Many queues may look in one large table.
    known: RefCell<BTreeMap<Question, Rc<[Case]>>>,
}

/// Whether a table with such keys names people.
pub fn is_personal(field: Field) -> bool {
    matches!(field, Field::User | Field::Uid | Field::Actor | Field::Groups | Field::MailUser)
}

impl<'v> Values<'v> {
    pub fn new(ir: &'v Ir, facts: &'v ClusterFacts) -> Self {
        Self { ir, facts, known: RefCell::default() }
    }

    /// The fields by which these templates look something up.
    pub fn keys(&self, ids: &[Id]) -> Lists {
        let mut lists = Lists::new();
        ids.iter().for_each(|id| self.find_keys(*id, &mut lists));
        lists
    }

    /// There are none if the templates are not a site's own.
    pub fn cases(&self, ids: &[Id], kind: Kind, scope: &Scope) -> Rc<[Case]> {
        let lists = self.keys(ids);
        let scope = scope.iter().filter(|(field, _)| lists.contains_key(field));
        let scope = Scope::from_iter(scope.map(|(field, names)| (*field, names.clone())));
        if lists.is_empty() {
            return self.case(ids, kind, Vec::new()).into_iter().collect();
        }
        let mut known = self.known.borrow_mut();
        let entry = known.entry((ids.to_vec(), scope.clone()));
        entry.or_insert_with(|| self.work_out(ids, kind, &lists, &scope).into()).clone()
    }

    fn work_out(&self, ids: &[Id], kind: Kind, lists: &Lists, scope: &Scope) -> Vec<Case> {
        let names =
            lists.iter().map(|(field, lists)| (*field, self.names(*field, lists[0], scope.get(field))));
        let names = Vec::from_iter(names);
        let count = names.iter().fold(1, |count: usize, (_, names)| count.saturating_mul(names.len()));
        let is_shown = count <= MOST_CASES && !lists.keys().any(|field| is_personal(*field));
        let mut all = if is_shown || names.len() == 1 { vec![Vec::new()] } else { Vec::new() };
        for (field, names) in &names {
            let extended = |when: &Vec<_>| {
                Vec::from_iter(names.iter().map(|name| [&when[..], &[(*field, (*name).clone())]].concat()))
            };
            all = all.iter().flat_map(extended).collect();
        }
        let mut cases = Vec::from_iter(all.into_iter().filter_map(|when| self.case(ids, kind, when)));
        if !is_shown {
            cases = Vec::from_iter(range(&cases, lists));
        }
        for case in &mut cases {
            case.when.retain(|(field, _)| scope.get(field).is_none_or(|names| names.len() > 1));
        }
        cases.extend(cases.is_empty().then(|| self.case(ids, kind, Vec::new())).flatten());
        cases
    }

    /// The names for which these templates have no value. `None` stands for all that their tables lack.
    pub fn lacking(&self, ids: &[Id], kind: Kind, scope: &Scope) -> Vec<(Field, Option<Text>)> {
        let lacks = |field, name: &Text| self.case(ids, kind, vec![(field, name.clone())]).is_none();
        let mut lacking = Vec::new();
        for (field, lists) in
            self.keys(ids).into_iter().filter(|_| self.case(ids, kind, Vec::new()).is_some())
        {
            let partitions = &self.facts.partitions;
            let names = match scope.get(&field) {
                _ if lists.iter().all(Option::is_none) || !field.kind().is_text() => continue,
                Some(names) => Vec::from_iter(names),
                None if field == Field::Partition && !partitions.is_empty() => partitions.keys().collect(),
                None => {
                    lacking.push((field, None));
                    continue;
                }
            };
            lacking.extend(
                names.into_iter().filter(|name| lacks(field, name)).map(|name| (field, Some(name.clone()))),
            );
        }
        lacking
    }

    pub fn names<'n>(
        &'n self,
        field: Field,
        table: Option<usize>,
        given: Option<&'n Vec<Text>>,
    ) -> Vec<&'n Text> {
        let partitions = &self.facts.partitions;
        let exists =
            |name: &Text| field != Field::Partition || partitions.is_empty() || partitions.contains_key(name);
        match (given, table) {
            (Some(names), _) => names.iter().collect(),
            (None, Some(table)) => self.ir.tables[table].keys().filter(|name| exists(name)).collect(),
            (None, None) => self.facts.partitions.keys().collect(),
        }
    }

    fn find_keys(&self, id: Id, lists: &mut Lists) {
        match (self.ir.named.get(&id), self.ir.expression(id)) {
            (Some((Some(Field::PartitionMaxTime | Field::PartitionCpusPerNode), _)), _)
                if !self.facts.partitions.is_empty() =>
            {
                lists.entry(Field::Partition).or_default().push(None);
            }
            (Some(_), _) => {}
            (None, Expr::Unary(Unary::Lookup(table), key)) if let Some(field) = self.field(*key) => {
                lists.entry(field).or_default().push(Some(*table));
            }
            (None, Expr::Unary(_, inner)) => self.find_keys(*inner, lists),
            (None, expression @ (Expr::Join(_) | Expr::Binary(Binary::Arithmetic(_), ..))) => {
                expression.operands().into_iter().for_each(|operand| self.find_keys(operand, lists));
            }
            _ => {}
        }
    }

    /// The field of the job that a key is.
    fn field(&self, id: Id) -> Option<Field> {
        match (self.ir.named.get(&id), self.ir.expression(id)) {
            (Some((Some(Field::PartitionMaxTime | Field::PartitionCpusPerNode), _)), _) => None,
            (Some((field, _)), _) => *field,
            (None, Expr::Unary(Unary::Show(_) | Unary::Lower, inner)) => self.field(*inner),
            _ => None,
        }
    }

    fn case(&self, ids: &[Id], kind: Kind, when: Vec<(Field, Text)>) -> Option<Case> {
        let amounts = ids.iter().map(|id| self.amount(*id, kind, &when)).collect::<Option<_>>()?;
        Some(Case { when, amounts })
    }

    /// `None` if a table or the facts have nothing for these names.
    fn amount(&self, id: Id, kind: Kind, when: &[(Field, Text)]) -> Option<Amount> {
        let expression = self.ir.expression(id);
        if let Expr::Constant(value) = expression {
            return Some(Amount::Value(value.clone().unwrap_or_else(|| "".into())));
        }
        if let Some((field, noun)) = self.ir.named.get(&id) {
            let name = |wanted| Some(&when.iter().find(|(field, _)| *field == wanted)?.1);
            let partition = name(Field::Partition).filter(|_| !self.facts.partitions.is_empty());
            let partition = partition.map(|name| self.facts.partitions.get(name));
            return Some(Amount::Value(match (*field, partition) {
                (Some(Field::PartitionMaxTime), Some(facts)) => facts?.max_time.unwrap_or(UNLIMITED).into(),
                (Some(Field::PartitionCpusPerNode), Some(facts)) => facts?.cpus_per_node?.into(),
                (Some(field), _) if let Some(name) = name(field) => match field.kind() {
                    kind if kind.is_text() => name.clone().into(),
                    kind => kind.parse(name)?,
                },
                _ => {
                    return Some(Amount::Words(
                        format!("the {noun}"),
                        field.is_some_and(|it| it.kind() == kind),
                    ));
                }
            }));
        }
        Some(match expression {
            Expr::Unary(operation, inner) => match (operation, self.amount(*inner, kind, when)?) {
                (_, Amount::Value(value)) => Amount::Value(operation.apply(self.ir, Some(&value))?),
                (Unary::Lookup(_), Amount::Words(key, _)) => {
                    Amount::Words(format!("the site's entry for {key}"), true)
                }
                (Unary::Capture(..), _) => Amount::Words("the part that matched".to_owned(), true),
                (Unary::Show(_) | Unary::Parse(_) | Unary::Lower | Unary::Fit(_), words) => words,
                _ => return None,
            },
            Expr::Capture(_) | Expr::CapturedAtSubmit(..) => {
                Amount::Words("the part that matched".to_owned(), true)
            }
            Expr::Join(parts) => {
                let part = |part: &Id| match self.amount(*part, kind, when)? {
                    Amount::Value(value) => Some(Kind::Text.show(&value).to_string()),
                    // As in the commands, capitals stand for something of the user's own.
                    Amount::Words(words, _) => {
                        Some(words.trim_start_matches("the ").replace(' ', "_").to_uppercase())
                    }
                    Amount::Range(..) => None,
                };
                Amount::Value(parts.iter().map(part).collect::<Option<String>>()?.into())
            }
            Expr::Binary(operation @ Binary::Arithmetic(operator), left, right) => {
                match [self.amount(*left, kind, when)?, self.amount(*right, kind, when)?] {
                    [Amount::Value(left), Amount::Value(right)] => {
                        Amount::Value(operation.apply(Some(&left), Some(&right))?)
                    }
                    sides => Amount::Words(in_words(*operator, &sides, kind), true),
                }
            }
            _ => return None,
        })
    }
}

/// Many cases as one.
fn range(cases: &[Case], lists: &Lists) -> Option<Case> {
    let number = |case: &Case| match &case.amounts[..] {
        [Amount::Value(value)] => value.as_number(),
        _ => None,
    };
    let numbers = cases.iter().map(number).collect::<Option<Vec<_>>>()?;
    let [least, most] = [numbers.iter().min()?, numbers.iter().max()?].map(|number| Value::from(*number));
    let keys = Vec::from_iter(lists.keys().map(|field| field.row().noun)).join(" and ");
    Some(Case { when: Vec::new(), amounts: vec![Amount::Range(least, most, keys)] })
}

fn in_words(operator: Arithmetic, sides: &[Amount; 2], kind: Kind) -> String {
    let is_a_product = matches!(operator, Arithmetic::Multiply | Arithmetic::Divide);
    let has_unit = sides.iter().any(|side| matches!(side, Amount::Words(_, true)));
    let [left, right] = [0, 1].map(|place| match &sides[place] {
        Amount::Value(value)
            if is_a_product && (has_unit || operator == Arithmetic::Divide && place == 1) =>
        {
            Kind::Count.show(value).to_string()
        }
        Amount::Value(value) | Amount::Range(value, ..) => kind.show_with_unit(value).to_string(),
        Amount::Words(words, _) => {
            let is_a_sum = [" plus ", " less ", " and "].iter().any(|word| words.contains(word));
            let binds_tighter = is_a_product || operator == Arithmetic::Subtract && place == 1;
            let is_a_divisor = operator == Arithmetic::Divide && place == 1;
            let is_compound = is_a_sum
                || is_a_divisor && [" times ", " divided by "].iter().any(|word| words.contains(word));
            if binds_tighter && is_compound { format!("({words})") } else { words.clone() }
        }
    });
    operator.in_words(&left, &right)
}
