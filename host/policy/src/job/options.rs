//! Which field stands for each of Slurm's options and keys, and why some have none.

use super::Field;

/// The options of sbatch, and the keys of `scontrol update`, that no field stands for, with the reason.
pub const WITHOUT_A_FIELD: &[(&str, &str)] = &[
    (
        "--export --export-file --get-user-env --propagate",
        "It arrives as variables, which `Env[NAME]` reads and `ExecutionEnv[NAME]` sets.",
    ),
    (
        "--priority",
        "Slurm drops it for an ordinary user, and a hold and a release undo it. `Nice` and `SiteFactor` last.",
    ),
    ("--gid", "Only root can give it. `Groups` has the owner's groups."),
    ("--power", "Slurm has dropped its power management."),
    (
        "--autocomplete --help --ignore-pbs --parsable --quiet --test-only --usage --verbose --version --wait",
        "It steers sbatch itself, and is no part of the request.",
    ),
    ("EndTime", "It is judged as the `TimeLimit` that it amounts to."),
    ("JobId UserID", "It says which job is meant."),
];

impl Field {
    /// The sbatch options, with their dashes, and the scontrol keys that it stands for.
    #[doc(hidden)]
    pub fn spellings(self) -> impl Iterator<Item = &'static str> {
        let row = self.row();
        let listed = [row.option, row.key].into_iter().flat_map(|list| list.split(" or "));
        listed.chain(row.other_options.iter().chain(row.other_keys).copied()).filter(|name| !name.is_empty())
    }

    /// The field that stands for an option or a key, with Slurm's spelling of that. Dashes and letter case are ignored.
    pub(crate) fn of_option(name: &str) -> Option<(Self, &'static str)> {
        let mut fields = Self::ALL.iter().filter(|field| field.is_public());
        fields.find_map(|field| Some((*field, field.spellings().find(|own| are_alike(own, name))?)))
    }
}

/// An option that has no field, with the reason.
pub(crate) fn without_a_field(name: &str) -> Option<(&'static str, &'static str)> {
    let find = |(options, reason): &(&'static str, _)| {
        Some((options.split(' ').find(|option| are_alike(option, name))?, *reason))
    };
    WITHOUT_A_FIELD.iter().find_map(find)
}

fn are_alike(a: &str, b: &str) -> bool {
    let letters = |name: &'_ str| name.replace(['-', '_'], "").to_ascii_lowercase();
    letters(a) == letters(b)
}
