-- Shows all of `slurm`, and the corners of its functions and of Lua's libraries. The test adds NAMES.

local function show(...)
    local words = {}
    for at = 1, select("#", ...) do words[at] = tostring((select(at, ...))) end
    slurm.log_user("%s", table.concat(words, " "))
end

local function members()
    -- jobweir adds some members only when they are read.
    for name in (NAMES .. " jobs reservations CLUSTER_NAME"):gmatch("%S+") do local _ = slurm[name] end
    local all = {}
    for name, value in pairs(slurm) do
        local is_plain = type(value) == "number" or type(value) == "string"
        all[#all + 1] = name .. "=" .. (is_plain and value or type(value))
    end
    table.sort(all)
    return table.concat(all, " ")
end

function slurm_job_submit(job_desc)
    show(_VERSION, members())
    for text in ("90 1:01 2:00:00 1- 1-2 1-2:3 1-2:3:4 -1 Infinite 1h 1: :1 1::2 1-2: 1:2-3 1:2:3:4 99999-0"):gmatch("%S+") do
        show(text, slurm.time_str2mins(text))
    end
    show(slurm.time_str2mins(""), slurm.time_str2mins(nil), slurm.time_str2mins(5))
    for _, number in ipairs({slurm.NO_VAL, slurm.NO_VAL64, slurm.MEM_PER_CPU, 2 ^ 40, -1, -2.5, 0.1}) do
        -- From Lua 5.3, a fraction is an error here.
        local is_shown, text = pcall(string.format, "%d %u %x %5.2f %g", number, number, number, number, number)
        show(number, is_shown and text)
    end
    show(tonumber("ffffffffff", 16), tonumber("1e3"), tonumber("0x10"), tonumber(" 5 "), tonumber("4G"), 1 / 0)
    show(os.date("!%c|%x|%X|%j|%U", 2 ^ 32), math.floor(2 ^ 40 / 3), 2 ^ 53 % 1000, ("abc"):sub(-2, 2 ^ 32))
    show((pcall(slurm.log_user, 5)), (pcall(function() job_desc.name = {} end)))
    slurm.user_msg("first", "100% last")
    slurm.log_user("two\nlines")
    return slurm.ESLURM_ACCOUNTING_POLICY
end

function slurm_job_modify()
    return slurm.SUCCESS
end
