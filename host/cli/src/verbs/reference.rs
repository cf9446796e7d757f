//! `jobweir reference`: the table of fields, as Markdown.

use std::io::{self, Write};

use anyhow::Result;
use jobweir_policy::{Access, ERROR_CODES, Field, Trait, WITHOUT_A_FIELD};

use super::Exit;

pub fn run() -> Result<Exit> {
    let mut out = anstream::stdout().lock();
    writeln!(
        out,
        "# Fields\n\nThis page is the output of `jobweir reference`. [The language](language.md) says how keys are made of fields."
    )?;
    let is_writable = |field: Field| field.is_writable();
    table(&mut out, "Fields that a policy can write", is_writable)?;
    writeln!(out, "\n¹ Slurm does not let an ordinary user's update write it.")?;
    table(&mut out, "Other parts of the request", |field| field.is_stored() && !field.is_writable())?;
    writeln!(out, "| `Env[NAME]` | text | `--export` | | A variable in a batch job's environment. |")?;
    writeln!(out, "| `Spank[NAME]` | text | `--NAME` | | An option of a [SPANK plugin](spank.md). |")?;
    table(&mut out, "Who asks, and derived values", |field| !field.is_stored() && !field.is_writable())?;
    writeln!(
        out,
        "| `Gres[NAME]`, `Licenses[NAME]` | a whole number | | | How many of one resource a list asks for; 0 if none. |"
    )?;
    writeln!(
        out,
        "| `Count[NAME]` | a whole number | | | How many jobs a [count](counts.md) has, this one included. |"
    )?;
    writeln!(out, "\n## Options without a field\n\n| Option or key | Why |\n|---|---|")?;
    for (options, reason) in WITHOUT_A_FIELD {
        writeln!(out, "| `{}` | {reason} |", options.replace(' ', "`, `"))?;
    }
    writeln!(out, "\n## Errors that `Code` takes\n\nThe prefix may be left out.\n")?;
    for codes in ERROR_CODES.chunks(3) {
        writeln!(out, "`{}`", codes.join("` `"))?;
    }
    Ok(Exit::Success)
}

fn table(out: &mut impl Write, title: &str, belongs: impl Fn(Field) -> bool) -> io::Result<()> {
    writeln!(out, "\n## {title}\n\n| Field | Holds | sbatch | scontrol | Meaning |\n|---|---|---|---|---|")?;
    let code = |names: &str| {
        if names.is_empty() { String::new() } else { format!("`{}`", names.replace(" or ", "`, `")) }
    };
    for field in Field::ALL.iter().filter(|field| field.is_public() && belongs(**field)) {
        let row = field.row();
        let mark = if matches!(row.access, Access::Admin | Access::Submission) { "¹" } else { "" };
        let case = if field.is(Trait::Folded) { ", in lower case" } else { "" };
        let (kind, option, key) = (row.kind.describe(), code(row.option), code(row.key));
        writeln!(out, "| `{}`{mark} | {kind}{case} | {option} | {key} | {} |", row.name, row.description)?;
    }
    Ok(())
}
