local parser = require("graticule.parser")
local server = require("graticule.server")

local M = {}

local health = vim.health

--- The report has a buffer of its own by now, so this looks for the one that the user came from.
local function latest_buffer()
  local buffers = vim.tbl_filter(function(buffer)
    return vim.bo[buffer.bufnr].filetype == "graticule"
  end, vim.fn.getbufinfo({ bufloaded = 1 }))
  table.sort(buffers, function(a, b)
    return a.lastused > b.lastused
  end)
  return buffers[1] and buffers[1].bufnr
end

local function check_version(program)
  local started, done = pcall(function()
    return vim.system({ program, "--version" }, { text = true }):wait(20000)
  end)
  if started and done.code == 0 then
    health.ok(("%s: %s"):format(program, vim.trim(done.stdout)))
  else
    local reason = started and vim.trim(done.stderr or "") or done
    health.error(("`%s --version` failed: %s"):format(program, reason), server.HOW_TO_INSTALL)
  end
end

local function check_program(buffer)
  local command = vim.lsp.config.graticule.cmd
  if type(command) == "table" then
    health.info("`cmd` is set to " .. table.concat(command, " "))
    if vim.fn.executable(command[1]) == 0 then
      health.error(command[1] .. " is not executable")
    elseif #command == 2 then
      check_version(command[1])
    end
    return
  end
  local search = server.search(server.file_of(buffer or 0))
  if search.untrusted then
    health.warn("the project's environment is not trusted", server.trust_advice(search.environment))
  end
  if search.program then
    check_version(search.program)
  elseif not search.untrusted then
    health.error("there is no `graticule` on PATH", server.HOW_TO_INSTALL)
  end
end

local function check_client(buffer)
  if vim.lsp.is_enabled and not vim.lsp.is_enabled("graticule") then
    health.warn("the server is not enabled", 'add vim.lsp.enable("graticule") to init.lua')
  elseif not buffer then
    health.info("no Graticule file is open")
  elseif vim.lsp.get_clients({ name = "graticule", bufnr = buffer })[1] then
    health.ok("attached to " .. vim.fn.bufname(buffer))
  else
    local advice = { "run :GraticuleRestart", "read " .. vim.lsp.log.get_filename() }
    health.error("not attached to " .. vim.fn.bufname(buffer), advice)
  end
end

local function check_parser()
  local advice = { "run :GraticuleInstallParser", parser.obstacle() }
  if not parser.is_available() then
    return health.warn("the parser is not installed, so only the server highlights", advice)
  end
  local valid, query = pcall(vim.treesitter.query.get, "graticule", "highlights")
  if not (valid and query) then
    health.error("the highlight query is missing or does not fit the parser", advice)
  elseif parser.is_stale() then
    health.warn("the parser was built from another version of the grammar", advice)
  else
    health.ok("the parser and its queries are installed")
  end
end

function M.check()
  if vim.fn.has("nvim-0.11") == 0 then
    return health.error("the plugin needs Neovim 0.11 or newer")
  end
  local buffer = latest_buffer()
  health.start("Language server")
  check_program(buffer)
  check_client(buffer)
  health.start("Tree-sitter")
  check_parser()
end

return M
