local M = {}

--- Builds a declaration from the current buffer's text, saved or not, and says how it went.
---@param name string
---@param target? string "cpu" unless given
function M.build(name, target)
  local buffer = vim.api.nvim_get_current_buf()
  local client = vim.lsp.get_clients({ name = "graticule", bufnr = buffer })[1]
  if not client then
    local message = 'no Graticule server is attached; is vim.lsp.enable("graticule") in your'
      .. " configuration, and `graticule` on your PATH?"
    return vim.notify(message, vim.log.levels.ERROR)
  end
  target = target or "cpu"
  vim.notify(("building %s for %s"):format(name, target))
  client:exec_cmd({
    title = "Build",
    command = "graticule.buildTarget",
    arguments = { { uri = vim.uri_from_bufnr(buffer), name = name, target = target } },
  }, { bufnr = buffer }, function(failure, report)
    if failure then
      return vim.notify(failure.message, vim.log.levels.ERROR)
    end
    local folder = vim.fn.fnamemodify(report.directory, ":~:.")
    vim.notify(("built %s for %s in %s"):format(name, report.target, folder))
  end)
end

return M
