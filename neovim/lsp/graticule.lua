---@type vim.lsp.Config
return {
  cmd = { "graticule", "lsp" },
  filetypes = { "graticule" },
  root_markers = { ".git" },
}
