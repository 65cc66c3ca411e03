vim.filetype.add({ extension = { grat = "graticule" } })
