//! Runs a policy that has Lua scripts on a call, and applies the messages and writes of one that is a script.

use jobweir_policy::printable::escaped_as_json;
use jobweir_policy::script::{Member, Object, ScriptEffects, ScriptState};
use jobweir_policy::{Decision, Input, Policy, decide_live};

use crate::slurm::{Call, utc_offset};

/// Decides, and adds to the input what the scripts saw of the controller.
pub fn decide(call: &Call<'_>, policy: &Policy, input: &mut Input, state: &mut ScriptState) -> Decision {
    input.members.set_utc_offset(utc_offset(input.now));
    if call.caller() != call.owner() {
        input.members.insert(Object::Call, b"", b"uid", Some(Member::Number(call.caller().into())));
    }
    call.with_controller(|controller| decide_live(policy, input, state, controller))
}

/// Tells the user what the script said, and makes its writes. It leaves no note.
pub fn enforce(mut call: Call<'_>, effects: &ScriptEffects) {
    for message in &effects.told {
        // Sites colour and indent their messages. But one may quote a job's text, so only its owner gets it raw.
        if call.caller() == call.owner() {
            call.tell(&message.0);
        } else {
            message.lossy().lines().for_each(|line| call.tell(escaped_as_json(line)));
        }
    }
    call.write_members(&effects.writes);
    call.keep_raw();
}
