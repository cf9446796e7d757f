//! What the policy's other sections offer to users.

use jobweir_policy::Text;
use jobweir_policy::ir::{Ir, License, OfferedModes, Outage};
use jobweir_policy::spank::{Argument, SpankOption};

use super::markdown::{Markdown, code, codes, text};

pub fn describe(page: &mut Markdown, ir: &Ir) {
    licenses(page, &ir.licenses);
    ir.modes.iter().for_each(|offered| modes(page, offered));
    spank_options(page, &ir.spank);
}

fn licenses(page: &mut Markdown, licenses: &[License]) {
    if licenses.is_empty() {
        return;
    }
    page.heading(2, "Licences");
    page.paragraph(
        "Ask for one with `--licenses=NAME` or `--licenses=NAME:COUNT`. Any other name is refused.",
    );
    let row = |license: &License| {
        let about = license.description.iter().chain(&license.resource).map(|words| text(words));
        let notice = license.notice.as_ref().map(|notice| format!(": {}", text(notice))).unwrap_or_default();
        let state = match license.down {
            None => "up".to_owned(),
            Some(Outage::Warn) => format!("down{notice}"),
            Some(Outage::Hold) => format!("down, so new jobs are held{notice}"),
        };
        let about = Vec::from_iter(about).join("; ");
        [code(&license.name), codes(&license.aliases, ", "), about, codes(&license.paths, ", "), state]
    };
    page.table(
        ["Licence", "Also called", "For", "Given to jobs that work under", "State"],
        licenses.iter().map(row),
    );
}

fn modes(page: &mut Markdown, offered: &OfferedModes) {
    page.heading(2, &format!("Modes of {} nodes", code(&offered.architecture)));
    page.paragraph(
        "Name at most one mode of each group in `--constraint`, joined to the architecture by `&`. Any but the \
         default may have to wait for nodes to reboot.",
    );
    let row = |(name, modes): &(Text, Vec<Text>)| {
        [code(name), codes(modes.iter().take(1), ""), codes(modes.iter().skip(1), ", ")]
    };
    page.table(["Group", "Default", "Others"], offered.groups.iter().map(row));
    match offered.may_reboot.as_deref() {
        Some([]) => page.paragraph("No job may ask for those others, or for `--reboot`."),
        Some(sets) => page
            .paragraph(format!("Those others, and `--reboot`, are for jobs with {}.", codes(sets, " or "))),
        None => {}
    }
    if let Some(delay) = &offered.delay_boot {
        page.paragraph(format!("Unless you give it, `--delay-boot` is {}.", code(delay)));
    }
}

fn spank_options(page: &mut Markdown, options: &[SpankOption]) {
    if options.is_empty() {
        return;
    }
    page.heading(2, "The site's own options");
    page.paragraph(
        "sbatch, salloc and srun take these too. Other users can read a value that is recorded with the job.",
    );
    let row = |option: &SpankOption| {
        let value = match option.argument {
            Argument::None => "",
            Argument::Required => "=VALUE",
            Argument::Optional => "[=VALUE]",
        };
        let about = option.description.as_deref().map(text).unwrap_or_default();
        let recorded = if option.is_recorded { "yes" } else { "no" };
        [code(&format!("--{}{value}", option.name)), about, recorded.to_owned()]
    };
    page.table(["Option", "For", "Recorded"], options.iter().map(row));
}
