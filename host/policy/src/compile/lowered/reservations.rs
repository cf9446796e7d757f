//! `Reservations`: the QOS in which personal reservations may be used, and within what limits.

use super::Place;
use super::builder::{Name, Operand, map};
use super::level::Level;
use crate::compile::Compiler;
use crate::yaml::{Node, Span};

const CODE: &str = "ESLURM_RESERVATION_ACCESS";

/// What one QOS says.
struct Grant<'g> {
    qos: &'g str,
    span: Span,
    /// Shell patterns for the reservations' names.
    names: &'g Node,
    requirements: Option<&'g Node>,
}

impl Compiler<'_> {
    pub(super) fn personal_reservations(&mut self, levels: &[Level]) {
        let grants: Vec<_> = levels.iter().filter_map(|level| self.grant(level)).collect();
        if let Some(first) = grants.first() {
            self.reservations_need_their_qos(&grants, first.span);
        }
        for grant in grants {
            if let Some(requirements) = grant.requirements {
                self.lowered(Place::Last, &["qos", grant.qos, "reservations"], grant.span)
                    .when("Qos", Name(grant.qos))
                    .when("ReservationGlob", grant.names)
                    .requirements(requirements)
                    .add();
            }
        }
    }

    fn grant<'g>(&mut self, level: &'g Level) -> Option<Grant<'g>> {
        let entry = level.reservations.as_ref()?;
        let errors = self.reader.errors();
        let [names, requirements] = self.caseless_members(entry, crate::section_keys::RESERVATIONS);
        let names = names.filter(|names| !self.reader.list(names).is_empty());
        if names.is_none() && self.reader.errors() == errors {
            let help = "say which reservations are personal, as in `Names: \"personal_*\"`";
            self.reader.error_with(entry.span, "`Reservations` needs `Names`", help);
        }
        // Two patterns taken for one would match nothing, and leave the reservations open to all.
        for item in names?.items() {
            if self.reader.text(item)?.contains([',', ' ']) {
                let help = "for several patterns, write a list: `[a, b]`";
                return self.reader.fail_with(item.span, "a reservation's name has no comma or space", help);
            }
        }
        Some(Grant { qos: &level.name, span: entry.span, names: names?, requirements })
    }

    fn reservations_need_their_qos(&mut self, grants: &[Grant<'_>], span: Span) {
        let patterns = Vec::from_iter(grants.iter().flat_map(|grant| grant.names.items()));
        let granted = |grant: &Grant<'_>| {
            map([("Qos", Name(grant.qos).at(span)), ("ReservationGlob", grant.names.clone())], span)
        };
        let granted: Vec<Node> = grants.iter().map(granted).collect();
        let names: Vec<_> = grants.iter().map(|grant| format!("`{}`", Name(grant.qos).escaped())).collect();
        let message = format!(
            "reservation `${{Reservation}}` cannot be used with this job's QOS\npersonal reservations go with QOS {}",
            names.join(" or ")
        );
        self.lowered(Place::Last, &["qos", "reservations"], span)
            .when("ReservationGlob", patterns)
            .require("RequireAnyOf", Vec::from_iter(&granted), &message, CODE)
            .add();
    }
}
