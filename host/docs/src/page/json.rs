//! The users' page as JSON, for portals and workflow tools.

use jobweir_policy::ir::Outage;
use jobweir_policy::spank::Argument;
use serde_json::{Value, json};

use super::Page;
use super::limit::Limit;
use super::markdown::one_line;
use super::qos::QosOptions;
use super::wording::Wording;

/// The version of the format. Members may be added without changing it.
const VERSION: u32 = 1;

fn all(limits: &[Limit]) -> Value {
    limits.iter().map(Limit::json).collect()
}

impl Page<'_> {
    /// All that [`Self::text`] says.
    pub fn json(&self) -> Value {
        let (ir, wording) = (self.ir, Wording { values: &self.values, prose: one_line });
        let factor = |name| self.qos_options(name).as_ref().map(QosOptions::factor_as_number);
        let queues = self.queues.iter().map(|queue| {
            let ways = queue.ways(&wording).map(|(conditions, example)| {
                json!({
                    "conditions": conditions,
                    "command": example.map(|example| &example.line),
                    "is_open_to_all": example.map(|example| !example.is_personal),
                })
            });
            let qos = queue.qos.names.iter().map(|name| json!({"name": name, "usage_factor": factor(name)}));
            json!({
                "name": queue.rule.label,
                "description": queue.rule.description,
                "ways": Value::from_iter(ways),
                "qos": Value::from_iter(qos),
                "may_get_other_qos": queue.qos.caveat.is_some(),
                "partitions": queue.partition.names,
                "may_get_other_partition": queue.partition.caveat.is_some(),
                "limits": all(&self.limits_of(queue, &wording)),
                "charge": self.charges_of(queue),
            })
        });
        let qos = self.qos_names().into_iter().filter(|_| self.queues.is_empty()).filter_map(|name| {
            Some(json!({"name": name, "usage_factor": factor(name), "limits": all(&self.qos_options(name)?.limits())}))
        });
        let rules = self.other_rules(&wording).into_iter().map(|(rule, jobs, limits)| {
            json!({"name": rule.label, "description": rule.description, "jobs": jobs, "limits": all(&limits)})
        });
        let licenses = ir.licenses.iter().map(|license| {
            let state = license
                .down
                .as_ref()
                .map_or("up", |down| if matches!(down, Outage::Hold) { "held" } else { "down" });
            json!({
                "name": license.name,
                "aliases": license.aliases,
                "description": license.description,
                "resource": license.resource,
                "paths": license.paths,
                "state": state,
                "notice": license.notice,
            })
        });
        let modes = ir.modes.iter().map(|offered| {
            let groups = offered
                .groups
                .iter()
                .map(|(name, modes)| json!({"name": name, "default": modes.first(), "modes": modes}));
            json!({
                "architecture": offered.architecture,
                "groups": Value::from_iter(groups),
                "may_reboot": offered.may_reboot,
                "delay_boot": offered.delay_boot,
            })
        });
        let options = ir.spank.iter().map(|option| {
            let value = match option.argument {
                Argument::None => "none",
                Argument::Required => "required",
                Argument::Optional => "optional",
            };
            json!({"name": option.name, "value": value, "description": option.description, "is_recorded": option.is_recorded})
        });
        let keys =
            self.extension_keys().map(|hook| json!({"name": hook.name, "description": hook.description}));
        json!({
            "version": VERSION,
            "cluster": self.facts.name,
            "queues": Value::from_iter(queues),
            "qos": Value::from_iter(qos),
            "rules": Value::from_iter(rules),
            "licenses": Value::from_iter(licenses),
            "modes": Value::from_iter(modes),
            "options": Value::from_iter(options),
            "extensions": Value::from_iter(ir.extensions.iter().map(|(name, _)| name.as_str())),
            "extension_keys": Value::from_iter(keys),
        })
    }
}
