-- A policy of the kind that sites have: it routes, caps, fills in, warns and refuses.

local NODE_LIMITS = {debug = 64, regular = 300, shared = 1}

local function given(value, sentinel)
    return value ~= sentinel and value or nil
end

local function gpus(job)
    local count = 0
    for _, member in ipairs({"tres_per_job", "tres_per_node", "tres_per_socket", "tres_per_task"}) do
        count = count + (tonumber((job[member] or ""):match("gpu[^,]-[:=](%d+)%f[^%w]")) or 0)
    end
    return count
end

local function default_partition(partitions)
    for name, partition in pairs(partitions) do
        if partition.flag_default == 1 then return name end
    end
end

local function check_size(nodes, partition)
    if nodes > (NODE_LIMITS[partition] or math.huge) then
        slurm.log_user("%s takes at most %d nodes,\nand you asked for %d", partition, NODE_LIMITS[partition], nodes)
        return slurm.ESLURM_INVALID_NODE_COUNT or slurm.ERROR
    end
end

function slurm_job_submit(job, partitions, uid)
    if not job.script and not job.std_in then
        slurm.user_msg("no interactive jobs for " .. job.user_name)
        return slurm.FAILURE
    end
    if (job.features or ""):find("[|%[]") then
        slurm.log_user("choose one kind of node, not %q", job.features)
        return 2029
    end
    if job.min_mem_per_node == 0 or job.min_mem_per_cpu == 0 then return slurm.ERROR end

    job.account = job.account or job.default_account
    job.partition = job.partition or (gpus(job) > 0 and "gpu") or default_partition(partitions)
    local partition = partitions[job.partition:match("^[^,]*")]
    if not partition then return slurm.ESLURM_INVALID_PARTITION_NAME or slurm.ERROR end
    local refusal = check_size(given(job.min_nodes, slurm.NO_VAL) or 1, partition.name)
    if refusal then return refusal end

    if job.time_limit == slurm.NO_VAL then
        job.time_limit = math.min(20, partition.max_time) / 3
    elseif job.time_limit > partition.max_time then
        slurm.log_user("time limit lowered from %s to %d", job.time_limit, partition.max_time)
        job.time_limit = partition.max_time
    end
    if job.qos == nil or job.qos == "" then job.qos = job.default_qos or "" end
    if job.array_inx and not job.array_inx:find("%%") then job.array_inx = job.array_inx .. "%5" end
    if not job.gres then job.gres = "craynetwork:1" end
    if job.min_mem_per_node and job.min_mem_per_node > 90000 then job.min_mem_per_cpu = 200 end
    if job.shared == 1 then job.shared = slurm.NO_VAL16 end
    if given(job.cpus_per_task, slurm.NO_VAL16) == 4 then job.cpus_per_task = 2 end
    if job.mail_type ~= 0 then job.mail_user = job.user_name .. "@example.org" end
    job.site_factor = gpus(job) - 1
    job.admin_comment = ("uid=%d cpus=%d"):format(uid, job.min_cpus)
end

function slurm_job_modify(job, record, partitions, uid)
    if uid == 0 then return slurm.SUCCESS end
    if job.qos and job.qos ~= record.qos then
        slurm.log_user("job is in QOS %s for good", record.qos)
        return slurm.ESLURM_ACCESS_DENIED
    end
    local refusal = check_size(given(job.min_nodes, slurm.NO_VAL) or record.min_nodes, job.partition or record.partition)
    if refusal then return refusal end
    if given(job.time_limit, slurm.NO_VAL) then job.time_limit = math.min(job.time_limit, record.time_limit) end
    if job.name then job.comment = "was " .. record.name end
    return slurm.SUCCESS
end
