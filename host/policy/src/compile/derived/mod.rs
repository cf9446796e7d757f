//! `DerivedJob`: every built-in field in one view, with Slurm's defaults and the derived values as formulas.

mod sizes;

use std::collections::BTreeMap;

use super::Architectures;
use super::key::View;
use super::reading::Reading;
use crate::cluster::Tres;
use crate::ir::Arithmetic::{Add, Divide, Min, Remainder};
use crate::ir::{
    AssociationFact, Builder, Comparison, Context, Expr, FILLED, Fact, Granted, Id, Measure, Size, Source,
    Unary,
};
use crate::syntax::dates::WEEKDAYS;
use crate::{Field, Kind, Trait, UNLIMITED};

/// The fields of one view.
#[derive(Clone)]
pub(super) struct DerivedJob {
    fields: BTreeMap<Field, Reading>,
    view: View,
    measure: Option<Measure>,
    /// The estimate of the job's nodes and the most that it can get: in its partition, and on nodes of any size.
    pub nodes: Ends,
    pub nodes_anywhere: Ends,
    /// The nodes that the job's tasks need.
    pub needed_nodes: Id,
}

impl DerivedJob {
    /// With a measure, the fields are what Slurm will grant. Without, they are estimates from the job's options.
    pub fn new(b: &Builder, view: View, measure: Option<Measure>, architectures: &Architectures) -> Self {
        let mut formulas = Formulas { b, view, measure, architectures, fields: BTreeMap::new() };
        formulas.stored_fields();
        formulas.choices();
        formulas.slurm_defaults();
        formulas.caller();
        formulas.local_time();
        formulas.array();
        formulas.partition_facts();
        formulas.account_fields();
        formulas.architecture();
        formulas.sizes();
        formulas.share_of_a_node(Id::NONE);
        let [nodes, nodes_anywhere] =
            [formulas.node_cpus(), Id::NONE].map(|cpus| formulas.node_choices(cpus));
        let needed_nodes = formulas.needed_nodes();
        Self { fields: formulas.fields, view, measure, nodes, nodes_anywhere, needed_nodes }
    }

    pub fn reading(&self, field: Field) -> &Reading {
        &self.fields[&field]
    }

    /// `CpuPerNodeFraction` in a body whose `ExecutionArch` is `arch`.
    pub fn share_of(&self, b: &Builder, architectures: &Architectures, arch: Id) -> Reading {
        let needed = [Field::Arch, Field::CpusPerNode, Field::PartitionCpusPerNode];
        let fields = needed.map(|field| (field, self.reading(field).clone())).into();
        let mut formulas = Formulas { b, view: self.view, measure: self.measure, architectures, fields };
        formulas.share_of_a_node(arch);
        formulas.fields[&Field::CpuPerNodeFraction].clone()
    }
}

/// Whether a job's `--mincpus` only repeats its `--cpus-per-task`.
pub(super) fn mincpus_is_a_copy(b: &Builder, source: Source) -> Id {
    b.compare(
        b.stored(source, Field::CpusPerNodeAtLeast),
        Comparison::Equal,
        b.stored(source, Field::CpusPerTask),
    )
}

/// The low and the high end of a total, for a range of nodes.
type Ends = [Id; 2];

struct Formulas<'f> {
    b: &'f Builder,
    view: View,
    measure: Option<Measure>,
    architectures: &'f Architectures,
    fields: BTreeMap<Field, Reading>,
}

impl Formulas<'_> {
    fn given(&self, field: Field) -> Id {
        let source = match self.view {
            View::Plain => Source::Current,
            View::Asked => Source::Asked,
            View::Request => Source::Request,
            View::Record => Source::Record,
        };
        self.b.stored(source, field)
    }

    fn value(&self, field: Field) -> Id {
        self.fields[&field].low
    }

    fn stored_fields(&mut self) {
        let b = self.b;
        for field in Field::stored() {
            let given = self.given(field);
            let value = if field.is(Trait::Switch) { b.first([given, Id::FALSE]) } else { given };
            let is_set = match field.kind() {
                Kind::Resources => b.is_set(b.add(Expr::Find(Kind::Resources, given, Id::TRUE))),
                _ => b.is_set(given),
            };
            self.fields.insert(field, Reading::of(field, value, is_set, self.is_named(is_set, &[field])));
        }
        let up_to = b.first([self.given(Field::NodesUpTo), self.given(Field::Nodes)]);
        self.revalue(Field::Nodes, [self.given(Field::Nodes), up_to]);
        if matches!(self.view, View::Plain | View::Asked) {
            let count = b.first([self.given(Field::ArgumentCount), b.constant(0)]);
            self.revalue(Field::ArgumentCount, [count; 2]);
        }
    }

    /// Marks an estimate as a value that Slurm chooses. In an action's template, only sizes and the architecture are.
    fn granted(&self, what: Granted, estimate: Id) -> Id {
        let is_for_templates = matches!(what, Granted::Size(..) | Granted::Arch | Granted::Prefers);
        match self.measure {
            Some(measure) if measure != Measure::Least || is_for_templates => {
                self.b.add(Expr::Granted(what, estimate))
            }
            _ => estimate,
        }
    }

    fn granted_size(&self, size: Size, estimate: Id) -> Id {
        self.measure.map_or(estimate, |measure| self.granted(Granted::size(size, measure), estimate))
    }

    /// The constraint that Slurm goes by.
    fn constraint(&self) -> Id {
        let (b, prefer) = (self.b, self.given(Field::Prefer));
        let prefers = b.all([b.is_set(prefer), self.granted(Granted::Prefers, Id::FALSE)]);
        b.choose(prefers, prefer, self.given(Field::Features))
    }

    /// The stored fields that leave Slurm a choice, or that a partition can overrule.
    fn choices(&mut self) {
        if self.measure.is_some_and(|measure| measure != Measure::Least) {
            self.revalue(Field::Features, [self.constraint(); 2]);
        }
        for (field, what) in
            [(Field::Exclusive, Granted::Exclusive), (Field::Reservation, Granted::Reservation)]
        {
            self.revalue(field, [self.granted(what, self.value(field)); 2]);
        }
    }

    /// In an update's request, a field is specified even if it is being cleared.
    fn is_named(&self, is_set: Id, options: &[Field]) -> Id {
        let b = self.b;
        if self.view != View::Request || options.is_empty() {
            return is_set;
        }
        b.choose(
            b.context(Context::IsUpdate),
            b.any(options.iter().map(|field| b.add(Expr::Carries(*field)))),
            is_set,
        )
    }

    /// Gives a stored field other values, without making it count as set.
    fn revalue(&mut self, field: Field, ends: Ends) {
        self.fields.entry(field).and_modify(|reading| [reading.low, reading.high] = ends);
    }

    /// Adds a derived field. It is absent in the `Record` view at submission, and in the `Request` view of an update
    /// that names none of its `options`.
    fn derive(&mut self, field: Field, ends: Ends, is_set: Id, options: &[Field]) {
        let b = self.b;
        let is_update = b.context(Context::IsUpdate);
        let is_named = self.is_named(is_set, options);
        let exists = match self.view {
            View::Record => is_update,
            View::Request if !options.is_empty() => b.any([b.not(is_update), is_named]),
            _ => Id::TRUE,
        };
        let [low, high] = ends.map(|end| b.choose(exists, end, Id::NONE));
        let reading = Reading::of(field, low, b.all([exists, is_set]), b.all([exists, is_named]));
        self.fields.insert(field, Reading { high, ..reading });
    }

    /// Adds a derived field that is set whenever it has a value.
    fn derive_plainly(&mut self, field: Field, value: Id, options: &[Field]) {
        self.derive(field, [value; 2], self.b.is_set(value), options);
    }

    fn any_given(&self, options: &[Field]) -> Id {
        self.b.any(options.iter().map(|field| self.b.is_set(self.given(*field))))
    }

    /// What Slurm will fill in after the plugin has run.
    fn slurm_defaults(&mut self) {
        if self.view != View::Plain {
            return;
        }
        let b = self.b;
        let fact = |fact| b.add(Expr::Fact(fact));
        let filled = |field| {
            FILLED
                .iter()
                .find(|(own, _)| *own == field)
                .map_or(Id::NONE, |(_, filled)| b.stored(Source::Asked, *filled))
        };
        let assumed =
            |field, default| b.share(b.first([filled(field), b.add(Expr::Assumed(field, default))]));
        let chosen = |field, default| b.first([b.add(Expr::Chosen(field)), assumed(field, default)]);
        let serving = |partition| b.first([fact(Fact::Alternate(partition)), partition]);

        let default_account = assumed(Field::Account, b.context(Context::DefaultAccount));
        let account = b.first([self.given(Field::Account), default_account]);
        let reserved = fact(Fact::ReservedPartition(self.given(Field::Reservation)));
        let partition = chosen(Field::Partition, b.first([reserved, b.context(Context::DefaultPartition)]));
        let partition = b.share(serving(partition));
        let qos = chosen(Field::Qos, fact(Fact::DefaultQos(account, partition)));
        let [max_time, max_wall] = [Fact::MaxTime(partition), Fact::MaxWall(qos)]
            .map(|limit| b.first([fact(limit), b.constant(UNLIMITED)]));
        // With `-p a,b`, the default time is that of `a` wherever the job runs.
        let times =
            [serving(b.add(Expr::FirstPartition)), partition].map(|name| fact(Fact::DefaultTime(name)));
        let time = assumed(
            Field::TimeLimit,
            b.first(times.into_iter().chain([b.arithmetic(max_time, Min, max_wall)])),
        );
        let time = b.first([
            self.given(Field::TimeLimit),
            filled(Field::TimeLimit),
            self.granted(Granted::DefaultTime, time),
        ]);
        for (field, value) in [
            (Field::Account, account),
            (Field::Partition, partition),
            (Field::Qos, qos),
            (Field::TimeLimit, time),
        ] {
            self.revalue(field, [value; 2]);
        }
    }

    fn caller(&mut self) {
        let b = self.b;
        let assumed = |field, context| (field, b.add(Expr::Assumed(field, b.context(context))));
        let event = b.choose(b.context(Context::IsUpdate), b.constant("update"), b.constant("submit"));
        for (field, value) in [
            (Field::User, b.context(Context::User)),
            assumed(Field::Uid, Context::Uid),
            assumed(Field::Groups, Context::Groups),
            (Field::Actor, b.context(Context::Actor)),
            (Field::ActorIsAdmin, b.context(Context::ActorIsAdmin)),
            assumed(Field::Cluster, Context::Cluster),
            (Field::Event, event),
            (Field::Now, b.context(Context::Now)),
        ] {
            self.derive_plainly(field, value, &[]);
        }
        let ancestors = b.add(Expr::Fact(Fact::Ancestors(self.value(Field::Account))));
        self.derive_plainly(Field::AccountAncestor, b.share(ancestors), &[Field::Account]);
        let until = b.context(Context::UntilMaintenance);
        self.derive(
            Field::TimeUntilMaintenance,
            [b.first([until, b.constant(UNLIMITED)]); 2],
            b.is_set(until),
            &[],
        );
    }

    fn local_time(&mut self) {
        let b = self.b;
        let by = |number, operator, operand: i64| b.arithmetic(number, operator, b.constant(operand));
        let minutes =
            by(b.arithmetic(b.context(Context::Now), Add, b.context(Context::UtcOffset)), Divide, 60);
        let day = b.share(by(by(minutes, Divide, 24 * 60), Remainder, 7));
        let is_day = |number: i64| b.compare(day, Comparison::Equal, b.constant(number));
        let names = (1..).zip(&WEEKDAYS[1..]).map(|(number, name)| (is_day(number), b.constant(*name)));
        self.derive_plainly(Field::Weekday, b.cases(names, b.constant(WEEKDAYS[0])), &[]);
        self.derive_plainly(Field::TimeOfDay, by(minutes, Remainder, 24 * 60), &[]);
    }

    /// A limit that an update or a rule has set outranks the `%` in the indices.
    fn array(&mut self) {
        let (b, indices) = (self.b, self.given(Field::Array));
        self.derive_plainly(Field::ArrayTasks, b.share(b.unary(Unary::ArrayTasks, indices)), &[Field::Array]);
        let limit = b.first([self.given(Field::ArrayThrottle), b.unary(Unary::ArrayThrottle, indices)]);
        let is_set = b.compare(limit, Comparison::Less, b.constant(UNLIMITED));
        let is_named = self.is_named(is_set, &[Field::ArrayThrottle]);
        self.fields.insert(Field::ArrayThrottle, Reading::of(Field::ArrayThrottle, limit, is_set, is_named));
    }

    fn partition_facts(&mut self) {
        let partition = self.value(Field::Partition);
        for (field, fact) in [
            (Field::PartitionMaxTime, Fact::MaxTime(partition)),
            (Field::PartitionCpusPerNode, Fact::CpusPerNode(partition)),
        ] {
            let value = self.b.add(Expr::Assumed(field, self.b.add(Expr::Fact(fact))));
            self.derive_plainly(field, value, &[Field::Partition]);
        }
    }

    /// The balances and fair share of the job's association, and whether the caller coordinates its account.
    fn account_fields(&mut self) {
        let b = self.b;
        let (account, partition) = (self.value(Field::Account), self.value(Field::Partition));
        let fact = |fact| b.add(Expr::Fact(Fact::OfAssociation(fact, account, partition)));
        for (field, share, tres) in [
            (Field::CpuBalance, Field::CpuUsedFraction, Tres::Cpu),
            (Field::GpuBalance, Field::GpuUsedFraction, Tres::Gpu),
            (Field::NodeBalance, Field::NodeUsedFraction, Tres::Node),
            (Field::BillingBalance, Field::BillingUsedFraction, Tres::Billing),
        ] {
            self.derive_plainly(share, fact(AssociationFact::UsedShare(tres)), &[Field::Account]);
            let left = fact(AssociationFact::Left(tres));
            self.derive(
                field,
                [b.first([left, b.constant(UNLIMITED)]); 2],
                b.is_set(left),
                &[Field::Account],
            );
        }
        let fair_share = b.add(Expr::Assumed(Field::FairShare, fact(AssociationFact::FairShare)));
        self.derive_plainly(Field::FairShare, fair_share, &[Field::Account]);
        self.derive_plainly(Field::ActorIsCoordinator, b.add(Expr::Fact(Fact::Coordinates(account))), &[]);
    }

    fn architecture(&mut self) {
        let [named, in_force] = [self.given(Field::Features), self.constraint()]
            .map(|features| named_arch(self.b, self.architectures, features));
        // A preference for `quad` beside a constraint of `knl` is taken to mean such nodes, unless the facts tell.
        let estimate = if in_force == named { named } else { self.b.first([in_force, named]) };
        let arch = if self.architectures.is_empty() { named } else { self.granted(Granted::Arch, estimate) };
        self.derive(Field::Arch, [arch; 2], self.b.is_set(named), &[Field::Features]);
    }
}

/// The one architecture that a feature expression demands.
pub(super) fn named_arch(b: &Builder, architectures: &Architectures, features: Id) -> Id {
    let demands = |name: &crate::Text| b.unary(Unary::Demands(name.clone()), features);
    let names: Vec<_> = architectures.keys().collect();
    let alone = names.iter().enumerate().map(|(index, name)| {
        let another = b.any(names[index + 1..].iter().map(|other| demands(other)));
        (demands(name), b.choose(another, Id::NONE, b.constant((*name).clone())))
    });
    let arch = b.cases(alone, Id::NONE);
    if names.is_empty() { arch } else { b.share(arch) }
}
