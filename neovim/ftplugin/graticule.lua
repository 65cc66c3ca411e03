if vim.b.did_ftplugin then
  return
end
vim.b.did_ftplugin = true

vim.bo.commentstring = "// %s"
vim.bo.comments = ":///,://"

vim.api.nvim_buf_create_user_command(0, "GraticuleBuild", function(command)
  if #command.fargs > 2 then
    return vim.notify("usage: :GraticuleBuild NAME [TARGET]", vim.log.levels.ERROR)
  end
  require("graticule").build(command.fargs[1], command.fargs[2])
end, { nargs = "+", desc = "Build a function or system: NAME [TARGET]" })

vim.b.undo_ftplugin = "setlocal commentstring< comments< | delcommand -buffer GraticuleBuild"
