//! The note in AdminComment, and the site's text beside it.

use serde_json::{Value, json};

use super::lab::{Controller, on_both};

const POLICY: &str = r#"
exempt: {Actor: oper}
queues:
  large:
    MatchingCriteria: {Qos: regular, MinNodes: 100}
    Apply: {ExecutionQos: regular_0, ExecutionPartition: regular}
    EvaluationPriority: 1
  small:
    MatchingCriteria: {Qos: regular}
    Apply: {ExecutionQos: regular_1, ExecutionPartition: regular}
postprocess:
  - MatchingCriteria: {Name: tagged}
    Apply: {ExecutionAdminComment: "nodes=${Nodes}"}
"#;

/// The site's text before the note, and the JSON object that holds the note.
fn comment(controller: &Controller, id: u32) -> (String, Value) {
    let whole = controller.show(id).remove("AdminComment").unwrap();
    let (text, object) = whole.split_at(whole.find('{').unwrap());
    (text.trim().to_owned(), serde_json::from_str(object).unwrap())
}

#[test]
#[ignore = "needs real Slurm"]
fn the_note_is_as_the_manual_shows_it() {
    on_both(|controller| {
        controller.enforce(POLICY);
        let id = controller.must("alice", "sbatch --parsable -q regular -N 5 job.sh");
        let id = id.trim();
        let manual = std::fs::read_to_string(crate::product::checkout("docs/updates.md")).unwrap();
        let shown = &controller.show(id)["AdminComment"];
        assert!(manual.contains(shown), "docs/updates.md should show {shown}");
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn an_administrator_s_comment_and_the_note_share_the_field() {
    on_both(|controller| {
        controller.enforce(POLICY);
        let id = controller.submit("alice", "-q regular -N 5");
        controller.refused("alice", &format!("scontrol update job={id} AdminComment=mine"));
        controller.must("root", &format!("scontrol update job={id} 'AdminComment=ticket 12'"));
        controller.must("alice", &format!("scontrol update job={id} NumNodes=200-200"));
        controller.confirm(id, "QOS=regular_0");
        let (text, object) = comment(controller, id);
        assert_eq!((text.as_str(), &object["jobweir"]["asked"]["Qos"]), ("ticket 12", &json!("regular")));

        controller
            .must("root", &format!(r#"scontrol update job={id} 'AdminComment={{"power":7}}' NumNodes=5-5"#));
        let (text, object) = comment(controller, id);
        assert_eq!(
            (text.as_str(), &object["power"], &object["jobweir"]["queue"]),
            ("", &json!(7), &json!("small"))
        );

        // As a tool would that reads the comment, alters it and writes it back.
        let altered = object.to_string().replace(r#""power":7"#, r#""power":8"#);
        controller.must("root", &format!("scontrol update job={id} 'AdminComment={altered}'"));
        assert_eq!(controller.show(id)["AdminComment"].matches("jobweir").count(), 1);
        assert_eq!(comment(controller, id).1["power"], 8);

        controller.must("root", &format!("scontrol update job={id} AdminComment="));
        controller.enforce(POLICY);
        controller.must("alice", &format!("scontrol update job={id} NumNodes=200-200"));
        controller.confirm(id, "QOS=regular_0");
        assert_eq!(comment(controller, id).1.as_object().unwrap().len(), 1);
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn the_policy_s_own_comment_follows_an_ordinary_user_s_update() {
    on_both(|controller| {
        controller.enforce(POLICY);
        let id = controller.submit("alice", "-q regular -N 5 -J tagged");
        assert_eq!(comment(controller, id).0, "nodes=5");
        controller.must("alice", &format!("scontrol update job={id} NumNodes=7-7"));
        assert_eq!(comment(controller, id).0, "nodes=7");
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn an_exempt_change_counts_as_asked() {
    on_both(|controller| {
        controller.enforce(POLICY);
        let id = controller.submit("alice", "-q regular -N 5");
        controller.must("oper", &format!("scontrol update job={id} NumNodes=200-200"));
        controller.confirm(id, "QOS=regular_1");
        controller.must("alice", &format!("scontrol update job={id} qos=regular Name=tagged"));
        controller.confirm(id, "QOS=regular_0");
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_variable_is_hidden_from_other_users_and_still_known_after_a_restart() {
    on_both(|controller| {
        controller.enforce(r#"preprocess: [{Requirements: {RequireHolds: "Env[BANNED] != Name"}}]"#);
        let id = controller.must("alice", "env BANNED=classified sbatch --parsable -H job.sh");
        let id = id.trim();
        assert!(!controller.must("bob", &format!("scontrol show job {id}")).contains("classified"));
        controller.restart(&["JobSubmitPlugins=jobweir"]);
        controller.refused("alice", &format!("scontrol update job={id} Name=classified"));
        controller.must("alice", &format!("scontrol update job={id} Name=other"));
    });
}
