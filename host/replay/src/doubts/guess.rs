//! Changes a call's input in one respect, and back.

use jobweir_policy::script::{Member, Object};
use jobweir_policy::{Field, FieldSet, Input, Job, Text, Value, spank};

use super::OTHER;

/// One thing that may have been otherwise.
pub(super) enum Guess<'g> {
    Field(Field, Option<Value>),
    Without(FieldSet),
    Member(Text, Member),
    Group(&'g Value),
    Variable(&'g Text, &'g Text),
    /// A test, and the variable that it reads unless that is the script.
    Test(&'g Text, Option<&'g Text>),
}

impl<'g> Guess<'g> {
    /// Changes the input. Returns the key of a test that is to come out the other way.
    pub fn make(&self, input: &mut Input, original: &Input) -> Option<&'g Text> {
        match self {
            Self::Field(field, value) => put(&mut input.request, *field, value.clone(), &original.request),
            Self::Without(fields) => {
                fields.for_each(|field| put(&mut input.request, field, None, &original.request))
            }
            Self::Member(name, value) => {
                input.members.insert(Object::JobDesc, b"", name.as_bytes(), Some(value.clone()))
            }
            Self::Group(group) => input.user_facts.groups.extend(group.as_text().cloned()),
            Self::Variable(name, value) => {
                let all = if spank::is_key(name) { &mut input.spank } else { &mut input.environment };
                all.insert((*name).clone(), (*value).clone());
            }
            Self::Test(key, variable) => {
                // What is not there is tested no further.
                match variable {
                    Some(name) => _ = Guess::Variable(name, &OTHER).make(input, original),
                    None => input.request.set(Field::Script, OTHER.clone()),
                }
                return Some(key);
            }
        }
        None
    }

    pub fn undo(&self, input: &mut Input, original: &Input) {
        match self {
            Self::Field(..) | Self::Without(_) | Self::Test(_, None) => {
                input.request.clone_from(&original.request)
            }
            Self::Member(..) => input.members.clone_from(&original.members),
            Self::Group(_) => input.user_facts.groups.clone_from(&original.user_facts.groups),
            Self::Variable(..) | Self::Test(_, Some(_)) => {
                input.environment.clone_from(&original.environment);
                input.spank.clone_from(&original.spank);
            }
        }
    }
}

/// Sets a field, and those that go with it.
fn put(job: &mut Job, field: Field, value: Option<Value>, original: &Job) {
    field.row().alternatives.iter().filter(|_| value.is_some()).for_each(|other| job.put(*other, None));
    field.row().upper_end.into_iter().for_each(|end| job.put(end, value.clone()));
    if let (Field::CpusPerTask, Some(each), Some(cpus)) =
        (field, value.as_ref().and_then(Value::as_number), original.number(Field::Tasks))
    {
        job.set(Field::Tasks, (cpus / each.max(1)).max(1));
    }
    job.put(field, value);
}
