-- What a user does with each example, by keys and commands. Run by test_neovim.py.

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

local published_version
local show_diagnostics = vim.lsp.handlers["textDocument/publishDiagnostics"]
vim.lsp.handlers["textDocument/publishDiagnostics"] = function(failure, result, context)
  show_diagnostics(failure, result, context)
  published_version = result.version
end

--- The code and line of each diagnostic of the buffer's present text.
local function diagnostics()
  await("diagnostics", function()
    return published_version == vim.lsp.util.buf_versions[vim.api.nvim_get_current_buf()]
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

local function build(arguments)
  messages = {}
  vim.cmd("GraticuleBuild " .. arguments)
  return await("outcome", function()
    return messages[2]
  end)
end

local function report(folder)
  return vim.json.decode(table.concat(vim.fn.readfile(folder .. "/report.json")))
end

local scenarios = {}

function scenarios.mistakes()
  local marked = {}
  local codes = { "dimension-mismatch", "grade-mismatch", "deadlock", "colocation-infeasible" }
  for _, code in ipairs(codes) do
    table.insert(marked, { code, go_to("// " .. code) })
  end
  expect(diagnostics(), marked)
  expect_in(build("reach"), "cannot build `reach`")
  -- From the last, so that a fix that adds a line moves none of the others.
  while #marked > 0 do
    quick_fix(table.remove(marked)[2])
    expect(diagnostics(), marked)
  end
  expect(build("reach"), "built reach for cpu in build/reach-cpu")
end

function scenarios.motors()
  expect(diagnostics(), {})
  local line = go_to("/ 2 }")
  press("i+ 1[µs] <Esc>")
  expect(diagnostics(), { { "dimension-mismatch", line } })
  press("u")
  expect(diagnostics(), {})

  local product = hover("* b }")
  expect_in(product, "48")
  expect_in(product, "192")
  expect_in(hover("area(a"), "real[m^2]")

  vim.lsp.inlay_hint.enable(true)
  local hint = await("inlay hint", function()
    return vim.iter(vim.lsp.inlay_hint.get({ bufnr = 0 })):find(function(each)
      return each.inlay_hint.position.line == line - 1 and each.inlay_hint.label:find("->", 1, true)
    end)
  end)
  expect_in(hint.inlay_hint.label, "real[m^2]")

  expect(build("move"), "built move for cpu in build/move-cpu")
  expect(report("build/move-cpu").target, "cpu")
  expect_in(build("mvoe"), "did you mean `move`?")

  go_to("fn move")
  press("gcc")
  expect(vim.api.nvim_get_current_line():sub(1, 10), "// fn move")
end

function scenarios.sensor()
  expect(diagnostics(), {})
  go_to("256[B]")
  press("cw8<Esc>")
  expect(diagnostics()[1][1], "resource-exceeded")
  press("u")
  expect(diagnostics(), {})
  expect(build("sensor nine"), "built sensor for nine in build/sensor-nine")
  expect(report("build/sensor-nine").hops, 4)
end

local example = arg[1]
vim.lsp.enable("graticule")
vim.cmd.edit(example .. ".grat")
expect(vim.bo.filetype, "graticule")
scenarios[example]()
io.stdout:write(example, " passed\n")
