-- Shows every member that any release has, and tries every write. A job's comment says what else to do.

local function words(text)
    local list = {}
    for word in text:gmatch("%S+") do list[#list + 1] = word end
    return list
end

local REQUEST = words [[
    account acctg_freq admin_comment alloc_node argc argv array_inx assoc_comment assoc_qos
    batch_features begin_time bitflags boards_per_node burst_buffer clusters comment container
    contiguous core_spec cores_per_socket cpu_freq_gov cpu_freq_max cpu_freq_min cpus_per_task
    cpus_per_tres cron_job default_account default_qos delay_boot dependency end_time exc_nodes extra
    features gres group_id het_job_offset immediate licenses mail_type mail_user max_cpus max_nodes
    mcs_label mem_per_tres min_cpus min_mem_per_cpu min_mem_per_node min_nodes name network nice
    ntasks_per_board ntasks_per_core ntasks_per_gpu ntasks_per_node ntasks_per_socket ntasks_per_tres
    num_tasks oversubscribe pack_job_offset partition pn_min_cpus pn_min_memory pn_min_tmp_disk
    power_flags prefer priority qos reboot req_context req_nodes req_switch requeue reservation script
    segment_size selinux_context shared site_factor sockets_per_board sockets_per_node spank_job_env
    spank_job_env_size std_err std_in std_out thread_spec threads_per_core time_limit time_min tres_bind
    tres_freq tres_per_job tres_per_node tres_per_socket tres_per_task user_id user_name wait4switch
    wckey work_dir
]]
local RECORD = words [[
    account admin_comment alloc_node argv array_job_id array_task_cnt array_task_id batch_features
    batch_host best_switch burst_buffer comment container core_spec cpus_per_tres curr_dependency
    delay_boot derived_ec direct_set_prio end_time exit_code extra features gres gres_req gres_used
    group_id het_job_id het_job_id_set het_job_offset job_id job_state licenses max_cpus max_nodes
    mcs_label mem_per_tres min_cpus min_mem_per_cpu min_mem_per_node min_nodes name nice nodes
    orig_dependency origin_cluster original_sluid pack_job_id pack_job_id_set pack_job_offset partition
    pn_min_cpus pn_min_memory priority qos reboot req_switch resizing restart_cnt resv_name script
    segment_size selinux_context site_factor sluid spank_job_env spank_job_env_size start_time std_err
    std_in std_out submit_time thread_spec time_limit time_min total_cpus total_nodes tres_alloc_str
    tres_bind tres_fmt_alloc_str tres_fmt_req_str tres_freq tres_per_job tres_per_node tres_per_socket
    tres_per_task tres_req_str user_id user_name wait4switch wait4switch_start wckey work_dir
]]
local PARTITION = words [[
    allow_accounts allow_alloc_nodes allow_groups allow_qos alternate billing_weights_str
    def_mem_per_cpu def_mem_per_node default_time deny_accounts deny_qos flag_default flags
    max_cpus_per_node max_cpus_per_socket max_mem_per_cpu max_mem_per_node max_nodes max_nodes_orig
    max_oversubscribe max_share max_time min_nodes min_nodes_orig name nodes priority_job_factor
    priority_tier qos state_up total_cpus total_nodes
]]
local RESERVATION = words [[
    accounts assoc_list duration end_time features flags flags_set_node full_nodes licenses node_cnt
    node_list partition start_time users
]]

local function sorted_keys(table_)
    local keys = {}
    for key in pairs(table_) do keys[#keys + 1] = key end
    table.sort(keys)
    return keys
end

local function spell(value)
    if type(value) == "number" then return ("%.0f"):format(value) end
    if type(value) == "string" then return "'" .. value:gsub("[%c ]", "~") .. "'" end
    if type(value) ~= "table" then return tostring(value) end
    local items = {}
    for _, key in ipairs(sorted_keys(value)) do items[#items + 1] = key .. ":" .. spell(value[key]) end
    return "{" .. table.concat(items, ",") .. "}"
end

-- Slurm 24.11.5's own plugin ends slurmctld if asked for the QOS of an association that does not exist.
local function read(object, name)
    if name == "assoc_qos" and not object.default_qos then return nil end
    return object[name]
end

local function line(label, object, names)
    local items = {}
    for _, name in ipairs(names) do
        local value = read(object, name)
        if value ~= nil then items[#items + 1] = name .. "=" .. spell(value) end
    end
    return label .. ": " .. table.concat(items, " ")
end

local function show(label, object, names)
    slurm.log_user("%s", line(label, object, names))
end

local actions = {}

function actions.cluster(job, partitions)
    for _, name in ipairs(sorted_keys(partitions)) do show("partition", partitions[name], PARTITION) end
    for _, name in ipairs(sorted_keys(slurm.reservations)) do
        show("reservation " .. name, slurm.reservations[name], RESERVATION)
    end
    for _, id in ipairs(sorted_keys(slurm.jobs)) do
        local other = slurm.jobs[id]
        if other.job_state == 0 and other.name == "other" then show("job " .. id, other, RECORD) end
    end
    for _, name in ipairs(slurm.get_qos_priority and {"premium", "DEBUG", "none"} or {}) do
        slurm.log_user("qos %s: %s", name, spell((slurm.get_qos_priority(name))))
    end
    for _, account in ipairs({"m2", "M1", "none", ""}) do
        job.account = account
        show("account " .. account, job, words "default_account default_qos assoc_qos assoc_comment")
    end
end

-- Values that no member should get, so the job is refused.
function actions.odd(job)
    local values = {0, 1.9, -1, -70000, 70000, 2 ^ 31, 2 ^ 40 + 2, 2 ^ 63, slurm.NO_VAL, slurm.NO_VAL64, "12",
        "gpu:1,gres/a,gres:b", "a\0b", "", true}
    for _, name in ipairs(REQUEST) do
        local seen = {}
        for _, value in ipairs(values) do
            local is_taken = pcall(function() job[name] = value end)
            seen[#seen + 1] = is_taken and spell(read(job, name)) or "error"
        end
        slurm.log_user("%s <- %s", name, table.concat(seen, " "))
    end
    show("after", job, REQUEST)
    return slurm.ERROR
end

function actions.rewrite(job)
    local values = {
        account = "m2", acctg_freq = "task=9", admin_comment = "by lua", begin_time = 1893456000,
        comment = "caf\233", contiguous = 1, cores_per_socket = 2, cpus_per_task = 2, delay_boot = 90,
        dependency = "singleton", exc_nodes = "knl0009", extra = "more", features = "knl", gres = "craynetwork:2",
        licenses = "matlab:2", mail_type = 6, mail_user = "bob", max_nodes = 3, min_cpus = 8,
        min_mem_per_cpu = 150, min_nodes = 2, name = "renamed", nice = 2 ^ 31 + 7, ntasks_per_node = 2,
        num_tasks = 4, partition = "regular", pn_min_cpus = 4, pn_min_tmp_disk = 0, prefer = "quad",
        qos = "regular", req_nodes = "knl0002", req_switch = 1, requeue = 0, shared = 0, site_factor = -3,
        std_err = "/tmp/e", std_in = "/tmp/i", std_out = "/tmp/o", threads_per_core = 1, time_limit = 9,
        time_min = 3, wait4switch = 30, wckey = "key", work_dir = "/tmp",
    }
    -- Slurm refuses an ordinary user's update that carries this.
    if not job.work_dir then values.admin_comment = nil end
    for name, value in pairs(values) do job[name] = value end
    if job.script then job.script = job.script .. "# by lua\n" end
    job.environment.LUA_NEW = "new"
    job.environment.LUA_OLD = (job.environment.LUA_OLD or "unset") .. " and more"
    show("environment", job.environment, words "LUA_NEW LUA_OLD LUA_ LUA_NONE")
    show("after", job, REQUEST)
end

local function act(job, partitions)
    show("job_desc", job, REQUEST)
    return (actions[job.comment or ""] or function() end)(job, partitions) or slurm.SUCCESS
end

function slurm_job_submit(job, partitions, uid)
    slurm.log_user("caller %d", uid)
    -- salloc and srun would wait for their nodes.
    local is_interactive = not job.script and not job.std_in
    local code = act(job, partitions)
    return is_interactive and slurm.ERROR or code
end

function slurm_job_modify(job, record, partitions, uid)
    slurm.log_user("caller %d", uid)
    show("job_rec", record, RECORD)
    -- 22.05 shows no message on an update, so a sum of what was seen goes into the job, without ids and times.
    local seen = line("", record, RECORD) .. line("", job, REQUEST)
    local sum = 0
    for letter in seen:gsub("%f[%d]7%d%d%d%d%d%d%f[%D]", ""):gsub("_time=%d+", ""):gsub("sluid=%S+", ""):gmatch(".") do
        sum = (sum * 31 + letter:byte()) % 999983
    end
    local code = act(job, partitions)
    if record.array_job_id == 0 and record.het_job_id == 0 then job.comment = "saw " .. sum end
    return code
end
