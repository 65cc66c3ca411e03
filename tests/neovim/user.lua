-- What a user does and sees, for the scenarios to share.

local messages = {}
vim.notify = function(message)
  table.insert(messages, message)
end

local function expect(actual, wanted)
  if not vim.deep_equal(actual, wanted) then
    error(("expected %s but found %s"):format(vim.inspect(wanted), vim.inspect(actual)), 2)
  end
end

local function await(what, condition)
  local found
  local function holds()
    found = condition()
    return found and true
  end
  if not vim.wait(60000, holds, 10) then
    error(("no %s; the messages were %s"):format(what, vim.inspect(messages)), 2)
  end
  return found
end

local published_versions = {}
local show_diagnostics = vim.lsp.handlers["textDocument/publishDiagnostics"]
vim.lsp.handlers["textDocument/publishDiagnostics"] = function(failure, result, context)
  show_diagnostics(failure, result, context)
  published_versions[result.uri] = result.version
end

--- The code and line of each diagnostic of the buffer's present text.
local function diagnostics()
  await("diagnostics", function()
    local version = vim.lsp.util.buf_versions[vim.api.nvim_get_current_buf()]
    return published_versions[vim.uri_from_bufnr(0)] == version
  end)
  local shown = vim.diagnostic.get(0)
  table.sort(shown, function(a, b)
    return a.lnum < b.lnum
  end)
  return vim.tbl_map(function(each)
    return { each.code, each.lnum + 1 }
  end, shown)
end

local function go_to(text)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search("\\V" .. text, "c") > 0, text)
  return vim.fn.line(".")
end

local function press(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), "mtx", false)
end

local function hover(text)
  go_to(text)
  press("K")
  local window = await("hover", function()
    local floating = vim.b.lsp_floating_preview
    return floating and vim.api.nvim_win_is_valid(floating) and floating
  end)
  local lines = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, true)
  vim.api.nvim_win_close(window, true)
  return table.concat(lines, "\n")
end

local function expect_in(text, part)
  if not text:find(part, 1, true) then
    error(("expected %q in %q"):format(part, text), 2)
  end
end

local function quick_fix(line)
  vim.fn.cursor(line, 1)
  local diagnostic = vim.diagnostic.get(0, { lnum = line - 1 })[1]
  vim.fn.cursor(line, diagnostic.col + 1)
  local tick = vim.b.changedtick
  vim.ui.select = function(choices, _, choose)
    choose(choices[1], 1)
  end
  press("gra")
  await("edit", function()
    return vim.b.changedtick > tick
  end)
end

--- Does something, and returns the `count`th message that follows.
local function message_after(action, count)
  messages = {}
  if type(action) == "string" then
    vim.cmd(action)
  else
    action()
  end
  return await("message", function()
    return messages[count or 1]
  end)
end

--- The first message says that the work has begun, the second how it went.
local function outcome(action)
  return message_after(action, 2)
end

local function open(file)
  vim.lsp.enable("graticule")
  vim.cmd.edit(file)
  expect(vim.bo.filetype, "graticule")
end

local function play(scenarios)
  scenarios[arg[1]]()
  io.stdout:write(arg[1], " passed\n")
end

return {
  await = await,
  diagnostics = diagnostics,
  expect = expect,
  expect_in = expect_in,
  go_to = go_to,
  hover = hover,
  message_after = message_after,
  open = open,
  outcome = outcome,
  play = play,
  press = press,
  quick_fix = quick_fix,
}
