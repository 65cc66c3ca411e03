-- Which virtual environments may run, kept in Neovim's own trust database.

local M = {}

--- Reads the database itself, because vim.secure.read() would stop at a prompt while a file opens.
---@param folder string
---@return "allowed"|"denied"|"unknown"
function M.verdict(folder)
  local database = vim.fs.joinpath(vim.fn.stdpath("state"), "trust")
  local real = vim.uv.fs_realpath(folder)
  for _, line in ipairs(vim.fn.filereadable(database) == 1 and vim.fn.readfile(database) or {}) do
    local mark, path = line:match("^(%S+) (.+)$")
    if path and path == real then
      return mark == "!" and "denied" or "allowed"
    end
  end
  return "unknown"
end

---@param folder string
function M.allow(folder)
  vim.fn.mkdir(vim.fn.stdpath("state"), "p")
  -- Neovim 0.11 allows only a buffer, not a path.
  local existed = vim.fn.bufexists(folder) == 1
  local buffer = vim.fn.bufadd(folder)
  local allowed, reason = vim.secure.trust({ action = "allow", bufnr = buffer })
  if not existed then
    vim.api.nvim_buf_delete(buffer, {})
  end
  assert(allowed, reason)
end

---@param folder string
function M.deny(folder)
  vim.fn.mkdir(vim.fn.stdpath("state"), "p")
  assert(vim.secure.trust({ action = "deny", path = folder }))
end

return M
