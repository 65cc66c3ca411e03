-- Finds and starts the language server.

local trust = require("graticule.trust")

local M = {}

M.HOW_TO_INSTALL = "run `pip install .` in a Graticule checkout, or set `cmd`:"
  .. " see :help graticule-server"

local ENVIRONMENTS = { ".venv", "venv" }
local PROGRAM = vim.fn.has("win32") == 1 and "Scripts/graticule.exe" or "bin/graticule"

---@class graticule.Search
---@field program? string what would be started
---@field environment? string the nearest virtual environment with Graticule in it
---@field untrusted boolean whether that was passed over, and the user has yet to decide on it

---@param file string
---@return string?
local function environment_above(file)
  for folder in vim.fs.parents(file) do
    for _, name in ipairs(ENVIRONMENTS) do
      local environment = vim.fs.joinpath(folder, name)
      if vim.fn.executable(vim.fs.joinpath(environment, PROGRAM)) == 1 then
        return environment
      end
    end
  end
end

--- Looks for the server, and runs nothing.
---@param file string
---@return graticule.Search
function M.search(file)
  local on_path = vim.fn.exepath("graticule")
  local search = { program = on_path ~= "" and on_path or nil, untrusted = false }
  search.environment = environment_above(file)
  if search.environment then
    local program = vim.fs.joinpath(search.environment, PROGRAM)
    local verdict = trust.verdict(search.environment)
    local activated = vim.uv.fs_realpath(on_path) == vim.uv.fs_realpath(program)
    if verdict == "allowed" then
      search.program = program
    end
    search.untrusted = verdict == "unknown" and not activated
  end
  return search
end

--- The buffer's file, or a stand-in for one in `folder` or the working directory.
---@param buffer integer
---@param folder? string
function M.file_of(buffer, folder)
  local name = vim.api.nvim_buf_get_name(buffer)
  if vim.bo[buffer].filetype == "graticule" and name ~= "" then
    return name
  end
  return vim.fs.joinpath(folder or vim.fn.getcwd(), "unnamed.grat")
end

---@param environment string
function M.trust_advice(environment)
  return ("run :GraticuleTrust to use the server in %s"):format(
    vim.fn.fnamemodify(environment, ":~:.")
  )
end

--- The `cmd` of the LSP configuration.
---@param dispatchers vim.lsp.rpc.Dispatchers
---@param config? vim.lsp.ClientConfig not passed by the first releases of Neovim 0.11
function M.start(dispatchers, config)
  config = config or vim.lsp.config.graticule
  local search = M.search(M.file_of(0, config.root_dir))
  if not search.program then
    local advice = search.untrusted and M.trust_advice(search.environment) or M.HOW_TO_INSTALL
    error("no Graticule server; " .. advice, 0)
  elseif search.untrusted then
    vim.notify_once(M.trust_advice(search.environment), vim.log.levels.WARN)
  end
  return vim.lsp.rpc.start({ search.program, "lsp" }, dispatchers, {
    cwd = config.cmd_cwd,
    env = config.cmd_env,
    detached = config.detached,
  })
end

--- Those that are still starting, too.
function M.clients()
  return vim.lsp.get_clients({ name = "graticule", _uninitialized = true })
end

function M.restart()
  local function stopped()
    return #M.clients() == 0
  end
  for _, force in ipairs({ false, true }) do
    for _, client in ipairs(M.clients()) do
      client:stop(force)
    end
    vim.wait(2000, stopped, 10)
  end
  vim.lsp.enable("graticule")
end

--- Records the user's verdict on the current buffer's environment, and acts on it.
---@param allowed boolean
function M.set_trust(allowed)
  local environment = M.search(M.file_of(0)).environment
  if not environment then
    return vim.notify("no .venv or venv above this file has Graticule in it", vim.log.levels.ERROR)
  end
  local record = allowed and trust.allow or trust.deny
  record(environment)
  local shown = vim.fn.fnamemodify(environment, ":~:.")
  vim.notify((allowed and "trusting %s" or "not trusting %s"):format(shown))
  M.restart()
end

return M
