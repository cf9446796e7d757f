-- policy.yaml and its generated queues, as a script for Slurm's own Lua plugin (JobSubmitPlugins=lua). The
-- benchmarks measure jobweir against it, and a test shows by replay that the two decide alike.
--
-- It does less than the policy in these cases, on which it is neither compared nor timed:
--   * it judges what was typed, and never keeps Slurm to a range of nodes or a layout;
--   * a list of partitions or QOS is read as one name, --nodelist is not counted, and `-N 0` is one node;
--   * a choice whose every branch names the same architecture, `(knl&a)|(knl&b)`, names none;
--   * a script cannot clear a member, so it refuses to move a job whose only feature is `shared` to another queue;
--   * Slurm lets no user's update write admin_comment, so the note is that of the submission, and an update takes
--     the job's nodes and time from its record, even if Slurm filled them in.

-- true: the whole policy. false: without the extension's two checks, RequireNodeMode and charge-ceiling.
local EXTENSION_CHECKS = true

------------------------------------------------------------------------------------------------------- the site

local ARCH_CPUS = { haswell = 64, knl = 272 }

-- A script sees neither a node's CPUs nor an account's parent, so both are written out.
local DEFAULT_PARTITION = "debug"
local PARTITIONS = {
   debug = { cpus = 272, time = 10 },
   regular = { cpus = 272, time = 10 },
   regularx = { cpus = 272, time = 10 },
   knl = { cpus = 272, time = 10 },
   knl_reboot = { cpus = 272, time = 10 },
   shared = { cpus = 64, time = 10 },
   resv = { cpus = 272 },
   resv_shared = { cpus = 272 },
   gpu = { cpus = 80, time = 240 },
}

local PARENT = {
   physics = "fundinga", chemistry = "fundinga",
   m1 = "physics", m3 = "physics", m6 = "physics", m9 = "physics", m12 = "physics", m15 = "physics",
   m4 = "chemistry", m7 = "chemistry", m10 = "chemistry", m13 = "chemistry", m16 = "chemistry",
   m2 = "fundingb", m5 = "fundingb", m8 = "fundingb", m11 = "fundingb", m14 = "fundingb", m17 = "fundingb",
   resgroup1 = "physics", resgroup2 = "chemistry", resgroup3 = "fundingb",
}

local PROJECTS = {
   { account = "m3", instrument = "lightsource", nodes = 32 },
   { account = "m4", instrument = "telescope", nodes = 16 },
   { account = "m5", instrument = "microscope", nodes = 8 },
   { account = "m6", instrument = "sequencer", nodes = 4 },
}

local MODE_GROUP = {
   quad = "NUMA", hemi = "NUMA", a2a = "NUMA", snc2 = "NUMA", snc4 = "NUMA",
   cache = "MCDRAM", flat = "MCDRAM", split = "MCDRAM", equal = "MCDRAM",
}
local RATE = { haswell = 140, knl = 80 }
local PERCENT = { premium = 200, regular_knl_0 = 50, low_haswell = 50, low_knl = 50, flex = 25 }

------------------------------------------------------------------------------------------------------ the rules

-- A rule acts if all the tests of one set in `match` hold. `needs` lists { test, value, message }.
-- In a test, a table stands for any of its keys, and NONE for an option that was not given.
local NONE = false
local REGULAR = { regular = true, regularx = true }

local NAMES_ARCH = { "has_arch", true, "name an architecture, with -C haswell or -C knl" }
local HALF_NODE = { "max_cpus_per_node", ARCH_CPUS.haswell / 2, "ask for at most 32 CPUs per node" }
local SHARES_ITS_NODE = { "shares", true, "take out --exclusive" }
local HALF_MEMORY = { "max_memory", 64000, "ask for at most 64000 MB per node" }
local BOOTED = EXTENSION_CHECKS and { "modes", { quad = true, cache = true }, "the node modes are quad and cache" }
   or nil

local function max_nodes(nodes) return { "max_nodes", nodes, "ask for at most " .. nodes .. " nodes" } end
local function max_time(minutes) return { "max_time", minutes, "ask for at most " .. minutes .. " minutes" } end

local function gpu_queue(name, funding, priority, gpus)
   return {
      name = name, priority = priority,
      match = {
         { ancestor = funding, qos = "gpu" },
         { ancestor = funding, qos = NONE, partition = "gpu" },
         { ancestor = funding, qos = NONE, feature = "gpu" },
         { ancestor = funding, qos = NONE, min_gpus = 1 },
      },
      needs = {
         { "min_gpus", 1, "ask for a GPU" },
         { "max_gpus", gpus, "ask for at most " .. gpus .. " GPUs" },
         { "has_arch", false, "GPU nodes are neither haswell nor knl" },
      },
      apply = { qos = name, partition = "gpu" },
   }
end

local function overrun_queue(name, funding, priority, nodes)
   return {
      name = name, priority = priority,
      match = { { ancestor = funding, qos = "overrun" }, { ancestor = funding, qos = "scavenger" } },
      needs = { NAMES_ARCH, max_nodes(nodes), BOOTED },
      apply = { qos = name, qos_suffix = "arch", partition = "regular" },
   }
end

local PREPROCESS = {
   {
      name = "knl-partition-means-knl",
      match = { { partition = "knl" } },
      needs = { { "no_feature", "haswell", "partition knl has no haswell nodes" } },
      apply = { arch = "knl" },
   },
   {
      name = "regular-jobs-are-sized-for-regular-nodes",
      match = { { qos = "regular" } },
      apply = { partition = "regular" },
   },
}

local QUEUES = {
   {
      name = "reservation", priority = 2501,
      match = { { reservation = true, exclusive = true } },
      needs = { NAMES_ARCH },
      apply = { qos = "resv", partition = "resv" },
   },
   {
      name = "reservation_shared", priority = 2500,
      match = { { reservation = true, exclusive = false } },
      needs = { HALF_NODE, SHARES_ITS_NODE, HALF_MEMORY },
      apply = { qos = "resv_shared", partition = "resv_shared", arch = "haswell", network = 0 },
   },
   {
      name = "special", priority = 999,
      match = { { qos = "special" } },
      apply = { qos = "special", qos_suffix = "account", partition = "regular" },
   },
   {
      name = "interactive", priority = 700,
      match = { { qos = "interactive" } },
      needs = {
         { "interactive", true, "the interactive QOS is for salloc and srun, not for batch jobs" },
         NAMES_ARCH, max_nodes(64), BOOTED,
      },
      apply = { qos = "interactive", qos_suffix = "arch", partition = "regularx" },
   },
   gpu_queue("gpu_a", "fundinga", 610, 64),
   gpu_queue("gpu_b", "fundingb", 600, 16),
   {
      name = "premium", priority = 500,
      match = { { qos = "premium" } },
      needs = { BOOTED },
      apply = { qos = "premium", partition = "regular" },
   },
   {
      name = "shared", priority = 400,
      match = { { qos = "shared" }, { qos = NONE, partition = "shared" } },
      needs = {
         { "no_feature", "knl", "the shared queue has only haswell nodes" },
         HALF_NODE, max_nodes(1),
         SHARES_ITS_NODE, HALF_MEMORY,
      },
      apply = { qos = "shared", partition = "shared", feature = "shared", network = 0 },
   },
   {
      name = "flex", priority = 310,
      match = {
         { qos = "flex" },
         { qos = "low", arch = "knl", has_time_min = true, max_time_min = 120, max_nodes = 256 },
      },
      needs = {
         { "arch", "knl", "add -C knl" },
         { "has_time_min", true, "add --time-min" },
         { "max_time_min", 120, "lower --time-min to 2 hours" },
         max_nodes(256), BOOTED,
      },
      apply = { qos = "flex", partition = "regular" },
   },
   {
      name = "low", priority = 300,
      match = { { qos = "low" } },
      needs = { { "ancestor", "fundinga", "the low QOS is for accounts under fundinga" }, NAMES_ARCH, BOOTED },
      apply = { qos = "low", qos_suffix = "arch", partition = "regular" },
   },
   overrun_queue("overrun_a", "fundinga", 210, 1024),
   overrun_queue("overrun_b", "fundingb", 200, 256),
   {
      name = "regular_knl_large", priority = 110,
      match = {
         { qos = "regular", arch = "knl", min_nodes = 1400 },
         { qos = NONE, partition = REGULAR, arch = "knl", min_nodes = 1400 },
         { qos = NONE, partition = "knl", min_nodes = 1400 },
      },
      needs = { BOOTED },
      apply = { qos = "regular_knl_0", partition = "regular" },
   },
   {
      name = "regular_large", priority = 100,
      match = { { qos = "regular", min_nodes = 1400 }, { qos = NONE, partition = REGULAR, min_nodes = 1400 } },
      needs = { BOOTED },
      apply = { qos = "regular_0", partition = "regular" },
   },
   {
      name = "regular_knl", priority = 20,
      match = {
         { qos = "regular", arch = "knl" },
         { qos = NONE, partition = REGULAR, arch = "knl" },
         { qos = NONE, partition = "knl" },
      },
      needs = { BOOTED },
      apply = { qos = "regular_knl_1", partition = "regular" },
   },
   {
      name = "regular", priority = 10,
      match = { { qos = "regular" }, { qos = NONE, partition = REGULAR } },
      needs = { BOOTED },
      apply = { qos = "regular_1", partition = "regular" },
   },
   {
      name = "debug_knl", priority = 2,
      match = {
         { qos = "debug", arch = "knl" },
         { qos = NONE, partition = NONE, arch = "knl" },
         { qos = NONE, partition = "debug", arch = "knl" },
      },
      needs = { max_nodes(512), BOOTED },
      apply = { qos = "debug_knl", partition = "debug" },
   },
   {
      name = "debug", priority = 1,
      match = { { qos = "debug" }, { qos = NONE, partition = NONE }, { qos = NONE, partition = "debug" } },
      needs = { max_nodes(512), BOOTED },
      apply = { qos = "debug", partition = "debug" },
   },
}

for index, project in ipairs(PROJECTS) do
   local account, qos = project.account, "realtime_" .. project.account
   table.insert(QUEUES, {
      name = qos, priority = 999 + index,
      match = { { qos = "realtime", account = account }, { qos = project.instrument }, { qos = qos } },
      needs = { { "account", account, qos .. " is only for account " .. account }, max_nodes(project.nodes) },
      apply = { qos = qos, partition = "regularx" },
   })
end
table.sort(QUEUES, function(a, b) return a.priority > b.priority end)

local POSTPROCESS = {
   { name = "debug-time", match = { { partition = "debug" } }, needs = { max_time(30) } },
   {
      name = "short-queue-time",
      match = { { qos = { interactive_haswell = true, interactive_knl = true, gpu_a = true, gpu_b = true } } },
      needs = { max_time(240) },
   },
   { name = "longest-time", match = { { reservation = false } }, needs = { max_time(2880) } },
   {
      name = "gpus-need-the-gpu-queue",
      match = { { reservation = false, min_gpus = 1 } },
      needs = { { "partition", "gpu", "only the gpu QOS has GPUs; ask for it with -q gpu" } },
   },
   EXTENSION_CHECKS and {
      name = "charge-ceiling",
      match = { { reservation = false } },
      needs = { { "max_charge", 40000000, "this job could cost too much; ask for fewer nodes or less time" } },
   } or nil,
}

-------------------------------------------------------------------------------------------------------- the job

local NO_VAL, NO_VAL16 = slurm.NO_VAL, slurm.NO_VAL16
local ceil, max = math.ceil, math.max

local function number(value, unset)
   if value ~= unset then return value end
end

local function text(value)
   if value ~= "" then return value end
end

local function lower(value) return value and value:lower() end

-- Without the prefix of each term, which differs between releases. A write to job_desc.gres adds it again.
local function bare(list) return list and text((list:gsub("gres[:/]", ""))) end

-- What a call carries, with nil for all that it leaves unset.
local function request(job_desc)
   return {
      account = lower(text(job_desc.account)),
      qos = lower(text(job_desc.qos)),
      partition = text(job_desc.partition),
      reservation = job_desc.reservation,
      features = job_desc.features,
      prefer = EXTENSION_CHECKS and job_desc.prefer or nil,
      gres = bare(job_desc.tres_per_node),
      gres_per_job = job_desc.tres_per_job,
      gres_per_task = job_desc.tres_per_task,
      gres_per_socket = job_desc.tres_per_socket,
      cpus_per_gpu = job_desc.cpus_per_tres,
      min_nodes = number(job_desc.min_nodes, NO_VAL),
      max_nodes = number(job_desc.max_nodes, NO_VAL),
      time_limit = number(job_desc.time_limit, NO_VAL),
      time_min = number(job_desc.time_min, NO_VAL),
      tasks = number(job_desc.num_tasks, NO_VAL),
      tasks_per_node = number(job_desc.ntasks_per_node, NO_VAL16),
      tasks_per_gpu = number(job_desc.ntasks_per_tres, NO_VAL16),
      cpus_per_task = number(job_desc.cpus_per_task, NO_VAL16),
      min_cpus_per_node = number(job_desc.pn_min_cpus, NO_VAL16),
      sockets = number(job_desc.sockets_per_node, NO_VAL16),
      shared = number(job_desc.shared, NO_VAL16),
      memory = job_desc.min_mem_per_node,
      memory_per_cpu = job_desc.min_mem_per_cpu,
   }
end

local function gpus_in(list)
   local count = 0
   if list and list:find("gpu", 1, true) then
      for term in bare(list):gmatch("[^,]+") do
         if term:match("^[^:=]+") == "gpu" then count = count + (tonumber(term:match("[:=](%d+)$")) or 1) end
      end
   end
   return count
end

local function with_network(gres, count)
   local others = gres and text((("," .. gres):gsub(",craynetwork[^,]*", ""):sub(2)))
   return (others and others .. "," or "") .. "craynetwork:" .. count
end

local function has_feature(features, name)
   return features ~= nil and features:find("%f[%w_]" .. name .. "%f[^%w_]") ~= nil
end

-- The part of a constraint that must hold. Slurm reads `&` and `|` from left to right.
local function demanded(features)
   if not features or not features:find("|", 1, true) then return features end
   local function unless_choice(group) return group:find("|", 1, true) and "_" end
   return (features:gsub("%b()", unless_choice):gsub("%b[]", unless_choice):gsub("^.*|[^&,]*", ""))
end

local function add_feature(features, name)
   if not features then return name end
   if has_feature(demanded(features), name) then return features end
   local is_choice = features:find("|", 1, true) and not features:find("[(%[*]")
   return (is_choice and "(" .. features .. ")" or features) .. "&" .. name
end

local function without_arch(features)
   if not features then return nil end
   local rest = features:gsub("([%w_]+)%*?%d*", function(name) return ARCH_CPUS[name] and "" end)
   rest = rest:gsub("[(%[][&,|]*[)%]]", ""):gsub("[&,|]+([&,|)%]])", "%1"):gsub("([(%[])[&,|]", "%1")
   return text((rest:gsub("^[&,|]", ""):gsub("[&,|]$", "")))
end

local function find_arch(features)
   features = demanded(features)
   local haswell, knl = has_feature(features, "haswell"), has_feature(features, "knl")
   if haswell ~= knl then return knl and "knl" or "haswell" end
end

-- Works out the job's size. Without -N it depends on the architecture or the partition.
local function measure(job)
   local cpus_per_task, tasks = job.cpus_per_task or 1, job.tasks
   local job_gpus, cpus_per_gpu = gpus_in(job.gres_per_job), gpus_in(job.cpus_per_gpu)
   local nodes = job.min_nodes
   if not nodes or nodes == 0 or job.min_cpus then
      local partition = PARTITIONS[job.partition or DEFAULT_PARTITION]
      local node_cpus = ARCH_CPUS[job.arch] or partition and partition.cpus or math.huge
      local cpus = max((tasks or 0) * cpus_per_task, job_gpus * cpus_per_gpu, job.min_cpus or 0)
      local by_tasks = tasks and job.tasks_per_node and ceil(tasks / job.tasks_per_node) or 1
      nodes = max(nodes or 1, by_tasks, ceil(cpus / node_cpus))
   end
   job.nodes, job.nodes_up_to = nodes, max(nodes, job.max_nodes or 0)
   tasks = tasks or nodes * (job.tasks_per_node or 1)

   local each_node = max(gpus_in(job.gres), gpus_in(job.gres_per_socket) * (job.sockets or 1))
   local each_task = gpus_in(job.gres_per_task)
   local by_tasks = job.tasks and job.tasks_per_gpu and ceil(job.tasks / job.tasks_per_gpu) or 0
   local most_tasks = job.tasks or job.nodes_up_to * (job.tasks_per_node or 1)
   job.gpus = max(job_gpus, each_node * nodes, each_task * tasks, by_tasks)
   job.gpus_up_to = max(job.gpus, each_node * job.nodes_up_to, each_task * most_tasks)

   local cpus_per_node = (job.tasks_per_node or ceil(tasks / nodes)) * cpus_per_task
   if job.gpus > 0 and cpus_per_gpu > 0 then cpus_per_node = ceil(job.gpus / nodes) * cpus_per_gpu end
   job.cpus_per_node = max(cpus_per_node, job.min_cpus_per_node or 0, ceil((job.min_cpus or 0) / nodes))
end

---------------------------------------------------------------------------------------------------- the matcher

local function is(given, default, wanted)
   if wanted == NONE then return given == nil end
   if type(wanted) == "table" then return wanted[given or default] == true end
   return (given or default) == wanted
end

local function modes_are_offered(constraint, offered)
   if not constraint then return true end
   local chosen = {}
   for mode in constraint:gmatch("[%w_]+") do
      local group = MODE_GROUP[mode]
      if group then
         if not offered[mode] or constraint:find("|", 1, true) or (chosen[group] or mode) ~= mode then
            return false
         end
         chosen[group] = mode
      end
   end
   return true
end

local TESTS = {
   qos = function(job, wanted) return is(job.qos, job.default_qos, wanted) end,
   partition = function(job, wanted) return is(job.partition, DEFAULT_PARTITION, wanted) end,
   account = function(job, name) return job.account == name end,
   ancestor = function(job, name)
      local account = job.account
      while account and account ~= name do account = PARENT[account] end
      return account ~= nil
   end,
   reservation = function(job, wanted) return (job.reservation ~= nil) == wanted end,
   exclusive = function(job, wanted) return (job.shared == 0) == wanted end,
   shares = function(job, wanted) return (job.shared == nil or job.shared == 1) == wanted end,
   interactive = function(job, wanted) return (job.interactive ~= nil) == wanted end,
   arch = function(job, name) return job.arch == name end,
   has_arch = function(job, wanted) return (job.arch ~= nil) == wanted end,
   feature = function(job, name) return has_feature(job.features, name) end,
   no_feature = function(job, name) return not has_feature(job.features, name) end,
   min_nodes = function(job, least) return job.nodes >= least end,
   max_nodes = function(job, most) return job.nodes_up_to <= most end,
   min_gpus = function(job, least) return job.gpus >= least end,
   max_gpus = function(job, most) return job.gpus_up_to <= most end,
   max_cpus_per_node = function(job, most) return job.cpus_per_node <= most end,
   -- On Haswell, where a job gets both threads of a core. 0 asks for all the memory.
   max_memory = function(job, most)
      local memory = job.memory or job.memory_per_cpu and job.memory_per_cpu * 2 * ceil(job.cpus_per_node / 2)
      return not memory or memory > 0 and memory <= most
   end,
   max_time = function(job, most) return (job.time_limit or 0) <= most end,
   has_time_min = function(job, wanted) return (job.time_min ~= nil) == wanted end,
   max_time_min = function(job, most) return (job.time_min or 0) <= most end,
   modes = function(job, offered)
      return modes_are_offered(job.features, offered) and modes_are_offered(job.prefer, offered)
   end,
   -- As if for whole nodes: a shared job, which pays for less, is far below the ceiling.
   max_charge = function(job, most)
      local minutes = job.time_limit or PARTITIONS[job.partition].time
      return job.nodes_up_to * minutes * RATE[job.arch or "haswell"] * (PERCENT[job.qos] or 100) <= most * 6000
   end,
}

local function matches(rule, job)
   local sets = rule.match
   for index = 1, #sets do
      local holds = true
      for test, wanted in pairs(sets[index]) do
         if not TESTS[test](job, wanted) then
            holds = false
            break
         end
      end
      if holds then return true end
   end
   return false
end

local function apply(actions, job)
   local arch, partition = job.arch, job.partition
   local suffix = actions.qos_suffix and "_" .. (job[actions.qos_suffix] or "") or ""
   job.qos = actions.qos and actions.qos .. suffix or job.qos
   job.partition = actions.partition or partition
   if actions.arch and actions.arch ~= arch then
      job.features, job.arch = add_feature(without_arch(job.features), actions.arch), actions.arch
   end
   if actions.feature then job.features = add_feature(job.features, actions.feature) end
   if actions.network then job.gres = with_network(job.gres, actions.network) end
   if (job.arch ~= arch or job.partition ~= partition) and (not job.min_nodes or job.min_cpus) then measure(job) end
end

-- Returns why the rule refuses the job, or else applies it.
local function act(rule, job)
   local requirements = rule.needs
   for index = 1, requirements and #requirements or 0 do
      local requirement = requirements[index]
      if not TESTS[requirement[1]](job, requirement[2]) then return rule.name .. ": " .. requirement[3] end
   end
   if rule.apply then apply(rule.apply, job) end
end

local function act_all(rules, job)
   for index = 1, #rules do
      local refusal = matches(rules[index], job) and act(rules[index], job)
      if refusal then return refusal end
   end
end

local function act_first(queues, job)
   for index = 1, #queues do
      if matches(queues[index], job) then
         job.queue = queues[index].name
         return act(queues[index], job)
      end
   end
   return "no queue takes this job; check -q and -p"
end

-- Rewrites the job, or returns why it is refused.
local function judge(job)
   job.arch = find_arch(job.features)
   measure(job)
   if not job.gres or not job.gres:find("craynetwork", 1, true) then job.gres = with_network(job.gres, 1) end
   return act_all(PREPROCESS, job) or act_first(QUEUES, job) or act_all(POSTPROCESS, job)
end

local function refuse(message)
   slurm.log_user("%s", message)
   return slurm.ESLURM_ACCESS_DENIED
end

------------------------------------------------------------------------------------------------------- the note

-- An update is judged as a fresh submission of what was asked. So admin_comment keeps what the rules rewrite, and
-- what job_rec does not show: `v1;queue=regular;qos=regular>regular_1;partition=>regular;tasks=64`.
local REWRITTEN = { "qos", "partition", "features", "gres" }
local UNRECORDED = { "tasks", "tasks_per_node", "tasks_per_gpu", "cpus_per_task", "sockets", "shared", "interactive" }

local function noted(value) return value and (value:gsub("[;>]", "_")) or "" end

local function write_note(asked, job)
   local parts = { "v1;queue=" .. job.queue }
   for _, key in ipairs(REWRITTEN) do
      if asked[key] ~= job[key] then parts[#parts + 1] = key .. "=" .. noted(asked[key]) .. ">" .. noted(job[key]) end
   end
   for _, key in ipairs(UNRECORDED) do
      if job[key] then parts[#parts + 1] = key .. "=" .. job[key] end
   end
   return table.concat(parts, ";")
end

-- What was asked before this update, and what the record holds.
local function recall(job_rec)
   local held = {
      qos = job_rec.qos, partition = job_rec.partition,
      features = text(job_rec.features), gres = bare(job_rec.tres_per_node),
   }
   local job = {
      account = job_rec.account,
      -- Unless the note knows better: `regular_knl_0` was asked for as `regular`.
      qos = held.qos and held.qos:match("^[^_]+"),
      partition = held.partition, features = held.features, gres = held.gres,
      reservation = job_rec.resv_name,
      gres_per_job = job_rec.tres_per_job,
      gres_per_task = job_rec.tres_per_task,
      gres_per_socket = job_rec.tres_per_socket,
      cpus_per_gpu = job_rec.cpus_per_tres,
      -- Slurm records one node for a job that named no number.
      min_nodes = (job_rec.min_nodes > 1 or job_rec.max_nodes > 0) and job_rec.min_nodes or nil,
      max_nodes = job_rec.max_nodes,
      time_limit = number(job_rec.time_limit, NO_VAL),
      time_min = number(job_rec.time_min, 0),
      memory = job_rec.min_mem_per_node,
      memory_per_cpu = job_rec.min_mem_per_cpu,
   }
   local note = (job_rec.admin_comment or ""):match("v1(;queue=.*)") or ""
   for key, value in note:gmatch(";([%w_]+)=([^;]*)") do
      local asked, written = value:match("^(.*)>(.*)$")
      if not asked then
         job[key] = tonumber(value)
      elseif held[key] == written then
         job[key] = text(asked)
      end
   end
   return job, held
end

----------------------------------------------------------------------------------------------- Slurm's two calls

function slurm_job_submit(job_desc, part_list, submit_uid)
   local job = request(job_desc)
   job.features, job.reservation = text(job.features), text(job.reservation)
   job.account = job.account or job_desc.default_account
   job.default_qos = not job.qos and job_desc.default_qos or nil
   job.interactive = not job_desc.script and 1 or nil
   local asked = { qos = job.qos, partition = job.partition, features = job.features, gres = job.gres }

   local refusal = judge(job)
   if refusal then return refuse(refusal) end
   for _, key in ipairs(REWRITTEN) do
      if job[key] ~= asked[key] then job_desc[key] = job[key] end
   end
   local comment = text(job_desc.admin_comment)
   job_desc.admin_comment = (comment and comment .. " " or "") .. write_note(asked, job)
   return slurm.SUCCESS
end

function slurm_job_modify(job_desc, job_rec, part_list, modify_uid)
   local update = request(job_desc)
   update.min_cpus = number(job_desc.min_cpus, NO_VAL)
   if next(update) == nil then return slurm.SUCCESS end

   local job, held = recall(job_rec)
   if update.min_nodes then job.max_nodes = nil end
   if update.memory_per_cpu then job.memory = nil end
   for key, value in pairs(update) do job[key] = text(value) end

   local refusal = judge(job)
   if refusal then return refuse(refusal) end
   if job.gres:find("craynetwork:0", 1, true) and (held.gres or ""):find("craynetwork:[1-9]") then
      return refuse("Slurm cannot take craynetwork away from a job; cancel it and resubmit it")
   end
   -- Slurm fails an update that writes anything more to a job that has started.
   local is_pending = job_rec.job_state % 256 == 0
   for _, key in ipairs(REWRITTEN) do
      if job[key] ~= text(update[key] or held[key]) and (update[key] or is_pending) then
         if not job[key] then return refuse("this would clear the job's " .. key .. "; cancel it and resubmit it") end
         job_desc[key] = job[key]
      end
   end
   return slurm.SUCCESS
end
