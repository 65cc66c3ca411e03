-- Builds, runs and tests a buffer's text, saved or not, and says how it went.

local requests = require("graticule.requests")

local M = {}

---@param buffer? integer
---@param command string
---@param argument table
---@param doing string
---@param on_answer fun(answer: table)
local function execute(buffer, command, argument, doing, on_answer)
  buffer = buffer or vim.api.nvim_get_current_buf()
  argument.uri = vim.uri_from_bufnr(buffer)
  local params = { command = command, arguments = { argument } }
  if requests.send(buffer, "workspace/executeCommand", params, on_answer) then
    -- Below a menu that is still on screen, the message would wait for Enter and hide the outcome.
    vim.cmd.redraw()
    vim.notify(doing)
  end
end

---@param name string
---@param target? string "cpu" unless given
---@param buffer? integer
function M.build(name, target, buffer)
  target = target or "cpu"
  local doing = ("building %s for %s"):format(name, target)
  execute(buffer, "graticule.buildTarget", { name = name, target = target }, doing, function(report)
    local folder = vim.fn.fnamemodify(report.directory, ":~:.")
    vim.notify(("built %s for %s in %s"):format(name, report.target, folder))
  end)
end

---@param name string
---@param target? string
---@param input? table the server's example unless given
---@param buffer? integer
function M.run(name, target, input, buffer)
  local argument = { name = name, target = target, input = input }
  execute(buffer, "graticule.runEntry", argument, "running " .. name, function(outcome)
    local lines = { ("%s gave %s"):format(name, require("graticule.json").show(outcome.output)) }
    vim.notify(table.concat(vim.list_extend(lines, outcome.notes), "\n"))
  end)
end

---@param name? string every test of the buffer unless given
---@param buffer? integer
function M.test(name, buffer)
  local doing = name and "testing " .. name or "testing"
  execute(buffer, "graticule.runTests", { name = name }, doing, function(outcome)
    local failed = {}
    for _, test in ipairs(outcome.tests) do
      if not test.passed then
        table.insert(failed, test.name)
      end
    end
    local summary = ("%d of %d passed"):format(#outcome.tests - #failed, #outcome.tests)
    if #outcome.tests == 0 then
      vim.notify("this file has no tests", vim.log.levels.WARN)
    elseif #failed == 0 then
      vim.notify(summary)
    else
      requests.complain(("%s; failed: %s"):format(summary, table.concat(failed, ", ")))
    end
  end)
end

function M.cancel()
  vim.notify(requests.cancel_commands() > 0 and "cancelled" or "nothing is running")
end

return M
