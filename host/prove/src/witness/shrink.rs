//! Makes a witness smaller and rounder for as long as it still shows the same thing.

use jobweir_policy::{Field, UNLIMITED, Value};

use super::Draft;

/// A text of up to so many bytes is left as it is.
const LONG_TEXT: usize = 24;

impl Draft {
    /// `shows` runs a draft through the real evaluator.
    pub fn shrunk(mut self, shows: impl Fn(&Self) -> bool) -> Self {
        while let Some(simpler) = self.simpler().into_iter().find(&shows) {
            self = simpler;
        }
        self
    }

    /// The drafts that are one step simpler, the larger steps first.
    fn simpler(&self) -> Vec<Self> {
        let mut drafts = Vec::new();
        let mut with = |change: &dyn Fn(&mut Self)| {
            let mut draft = self.clone();
            change(&mut draft);
            drafts.extend((draft != *self).then_some(draft));
        };
        for index in 1..self.requests.len() {
            with(&|draft| drop(draft.requests.remove(index)));
        }
        with(&|draft| draft.actor = draft.user.clone());
        for name in self.environment.keys() {
            with(&|draft| drop(draft.environment.remove(name)));
        }
        for (entry, figure) in &self.counts {
            with(&|draft| _ = draft.counts.remove(entry));
            rounder_than(*figure)
                .into_iter()
                .for_each(|it| with(&|draft| _ = draft.counts.insert(entry.clone(), it)));
        }
        let fields = || {
            self.requests
                .iter()
                .enumerate()
                .flat_map(|(index, job)| job.iter().map(move |(field, value)| (index, field, value)))
        };
        for (index, field, _) in fields()
            .filter(|(index, field, _)| (*index, *field, true) != (0, Field::WorkDir, self.needs_directory))
        {
            with(&|draft| draft.requests[index].put(field, None));
        }
        for (index, field, value) in fields() {
            for shorter in value.as_text().into_iter().flat_map(|text| shorter_than(text)) {
                with(&|draft| draft.requests[index].put(field, Some(shorter.clone().into())));
            }
            for rounder in value.as_number().into_iter().flat_map(rounder_than) {
                with(&|draft| {
                    let job = &mut draft.requests[index];
                    let upper_end = field.row().upper_end.filter(|end| job.get(*end) == Some(value));
                    [field]
                        .into_iter()
                        .chain(upper_end)
                        .for_each(|field| job.put(field, Some(Value::Number(rounder))));
                });
            }
        }
        drafts
    }
}

/// A long text without some of its middle, the shortest first.
fn shorter_than(text: &str) -> impl Iterator<Item = String> {
    let cuts = std::iter::successors(Some(text.len() / 2), |cut| (*cut > 1).then_some(cut / 2));
    cuts.filter(|_| text.len() > LONG_TEXT).filter_map(|cut| {
        let start = (text.len() - cut) / 2;
        Some([text.get(..start)?, text.get(start + cut..)?].concat())
    })
}

/// Numbers near this one that read better, the best first. Each has fewer digits that are not 0, or as few and
/// is smaller, so rounding comes to an end.
fn rounder_than(number: i64) -> Vec<i64> {
    let cost = |number: i64| (number.to_string().trim_end_matches('0').len(), number.abs());
    let powers = || (0..10).map(|exponent| 10_i64.pow(exponent));
    let mut numbers: Vec<_> = powers()
        .flat_map(|power| [power, 2 * power, 5 * power])
        .filter(|round| *round / 8 <= number)
        .collect();
    if number != UNLIMITED {
        numbers.extend(
            powers()
                .filter(|power| *power <= number)
                .flat_map(|power| [number / power * power, (number / power + 1) * power]),
        );
        numbers.push(number - 1);
    }
    numbers.retain(|other| *other > 0 && cost(*other) < cost(number));
    numbers.sort_by_key(|other| cost(*other));
    numbers.dedup();
    numbers
}
