-- What a job_submit.lua needs of Slurm, at less than Slurm's cost.
--
-- For each call, Slurm's plugin builds job_desc and a table for each partition, and answers each read and write
-- in a C function that looks the member up by name. Here job_desc and job_rec are plain tables that are built
-- beforehand, and a call costs only the undoing of its writes.

local told
slurm = {
   SUCCESS = 0, ESLURM_ACCESS_DENIED = 2002, NO_VAL = 0xfffffffe, NO_VAL16 = 0xfffe,
   log_user = function(...) told = string.format(...) end,
}

local calls, partitions = {}, {}

function add(job_desc, job_rec, submitted)
   if submitted then
      assert(slurm_job_submit(submitted, partitions, 5001) == slurm.SUCCESS, told)
      job_rec.admin_comment = submitted.admin_comment
   end
   calls[#calls + 1] = {
      job_desc = job_desc, job_rec = job_rec,
      qos = job_desc.qos, partition = job_desc.partition, features = job_desc.features,
   }
end

local function make(call)
   local job_desc = call.job_desc
   job_desc.qos, job_desc.partition, job_desc.features = call.qos, call.partition, call.features
   job_desc.gres, job_desc.admin_comment = nil, nil
   if call.job_rec then return slurm_job_modify(job_desc, call.job_rec, partitions, 5001) end
   return slurm_job_submit(job_desc, partitions, 5001)
end

function make_all()
   for index = 1, #calls do make(calls[index]) end
end

-- The message of a refusal, or a line each for the job's QOS, partition, features and generic resources.
function outcome(index)
   local call = calls[index]
   if make(call) ~= slurm.SUCCESS then return told end
   local sent, held = call.job_desc, call.job_rec or {}
   return table.concat({
      sent.qos or held.qos, sent.partition or held.partition, sent.features or held.features or "",
      sent.gres or sent.tres_per_node or held.tres_per_node,
   }, "\n")
end
