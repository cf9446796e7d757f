//! Has the C compiler confirm that `abi.rs` and `jobweir.h` describe the same structures and numbers.

use std::io::Write as _;
use std::mem::offset_of;
use std::process::{Command, Stdio};

use jobweir_policy::script::Object;

use super::abi::{self, Level};

fn size_of_member<S, M>(_: fn(&S) -> &M) -> usize {
    size_of::<M>()
}

/// A member that is not listed does not compile.
macro_rules! structures {
    ($($c:ident = $rust:ident { $($member:ident),* })*) => {{
        let mut claims = Vec::new();
        $(
            let _ = |abi::$rust { $($member: _),* }: abi::$rust| ();
            let name = concat!("struct ", stringify!($c));
            claims.push(format!("sizeof({name}) == {}", size_of::<abi::$rust>()));
            $(
                let (member, size) = (stringify!($member), size_of_member(|own: &abi::$rust| &own.$member));
                claims.push(format!("offsetof({name}, {member}) == {}", offset_of!(abi::$rust, $member)));
                claims.push(format!("sizeof((({name} *) 0)->{member}) == {size}"));
            )*
        )*
        claims
    }};
}

macro_rules! numbers {
    ($($name:ident)*) => { [$((stringify!($name), abi::$name)),*] };
}

#[test]
fn the_header_has_the_same_layouts_and_numbers() {
    let structures = structures! {
        jw_value = Value { kind, number, text, more }
        jw_member = Member { kind, number, text, texts }
        jw_job = Job { values, argv, argc, batch }
        jw_sender = Sender { submit_line, owner, session, component }
        jw_new_job = NewJob { job, sender, submitted, id }
        jw_call = Call { context, request, record, environment, spank_environment, owner_name, groups,
            origin, sender, group_count, environment_size, spank_environment_size, job_id, array_id, owner, actor, caller,
            owner_is_admin, actor_is_admin, started, continues, one_of_several, observing }
        jw_sizes = Sizes { def_mem_per_cpu, def_mem_per_node, def_mem_per_gpu, def_cpu_per_gpu,
            max_mem_per_cpu, max_mem_per_node, parameters }
        jw_select = Select { plugin, sizes, allow_spec_resources_usage }
        jw_node = Node { name, features, gres, partitions, memory, partition_count, cpus, usable_cpus,
            sockets, cores_per_socket, threads_per_core }
        jw_partition = Partition { name, max_time, default_time, qos, weights, alternate, min_nodes,
            max_nodes, max_cpus_per_node, max_cpus_per_socket, sizes, over_subscribe, cpus_per_node, closed,
            is_default, has_weights, max_tres }
        jw_qos = Qos { name, max_wall, limits, usage_factor, id, flags }
        jw_reservation = Reservation { name, partition, start, end, maintenance, magnetic }
        jw_association = Association { account, partition, id, parent_id, uid, default_qos_id, is_user }
        jw_usage = AssociationUsage { account, granted, used, fair_share, qos, qos_count }
        jw_job_limit = JobLimit { qos, account, partition, name, limit, used }
        jw_queued = Queued { submitted, id, array_id, owner, tasks, pending, finished, requeued }
        jw_user = User { name, default_account, coordinates, coordinates_count }
        jw_code = Code { name, number }
        jw_host = Host { policy_path, state_path, log_path, parameters, cluster_name, fields,
            codes, field_count, code_count, release_year, release_month, observing, log, new_jobs, partitions, qos,
            reservations, select, nodes, nodes_digest, associations, association, association_count,
            usage, enforced, user, job_limits, jobs, job, record, job_count, min_job_age, jobs_submitted, is_alone,
            restore_throttle, set_variable, write, annotate_record, changes, tell, member, keys, write_member,
            keep_raw }
    };
    let constants = numbers!(
        UNSET NUMBER FLAG TEXT UNSIGNED TEXTS MEMBERS ANYONE SHARE_EXCLUSIVE SHARE_YES SHARE_FORCE
        ACCEPT REFUSE RETRY LOADING NO_POLICY ABANDON
    );
    let others = [
        ("ABI", abi::VERSION),
        ("ERROR", Level::Error as u32),
        ("INFO", Level::Info as u32),
        ("JOB_DESC", Object::JobDesc as u32),
        ("JOB_REC", Object::JobRec as u32),
        ("ENVIRONMENT", Object::Environment as u32),
        ("PARTITION", Object::Partition as u32),
        ("RESERVATION", Object::Reservation as u32),
        ("JOB", Object::Job as u32),
        ("QOS", Object::Qos as u32),
    ];
    let numbers = constants.into_iter().chain(others).map(|(name, number)| format!("JW_{name} == {number}"));
    let claims =
        structures.into_iter().chain(numbers).map(|claim| format!("_Static_assert({claim}, \"{claim}\");\n"));
    let source = format!("#include <stddef.h>\n#include \"jobweir.h\"\n{}", String::from_iter(claims));

    let mut cc = Command::new("cc");
    cc.args(["-fsyntax-only", "-xc", "-", "-I", concat!(env!("CARGO_MANIFEST_DIR"), "/adapter")]);
    let mut cc = cc.stdin(Stdio::piped()).spawn().unwrap();
    cc.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    assert!(cc.wait().unwrap().success());
}
