-- Builds the tree-sitter parser, and installs it with its queries so that the two always match.

local M = {}

local QUERIES = { "highlights.scm", "folds.scm", "indents.scm" }

local function grammar_file(name)
  local this_file = assert(vim.uv.fs_realpath(debug.getinfo(1, "S").source:sub(2)))
  local checkout = vim.fn.fnamemodify(this_file, ":h:h:h:h")
  return vim.fs.joinpath(checkout, "grammar", "tree-sitter-graticule", name)
end

local function site_file(name)
  return vim.fs.joinpath(vim.fn.stdpath("data"), "site", name)
end

local STAMP = "queries/graticule/sources.sha256"

local function digest_of_sources()
  local lines = vim.fn.readfile(grammar_file("grammar.js"))
  for _, query in ipairs(QUERIES) do
    vim.list_extend(lines, vim.fn.readfile(grammar_file("queries/" .. query)))
  end
  return vim.fn.sha256(table.concat(lines, "\n"))
end

--- Replaces by renaming, which leaves a library intact for any Neovim that has it loaded.
local function place(source, destination)
  vim.fn.mkdir(vim.fs.dirname(destination), "p")
  local partial = vim.fs.joinpath(vim.fs.dirname(destination), ".graticule" .. vim.uv.os_getpid())
  assert(vim.uv.fs_copyfile(source, partial))
  assert(vim.uv.fs_rename(partial, destination))
end

local function tree_sitter(folder, ...)
  local command = { "tree-sitter", ... }
  local done = vim.system(command, { cwd = folder, text = true }):wait()
  if done.code ~= 0 then
    error(("`tree-sitter %s` failed:\n%s"):format(command[2], vim.trim(done.stderr)), 0)
  end
end

local function build_and_place(folder)
  for _, name in ipairs({ "grammar.js", "tree-sitter.json" }) do
    place(grammar_file(name), vim.fs.joinpath(folder, name))
  end
  local runtime = vim.fn.executable("node") == 1 and "node" or "native"
  tree_sitter(folder, "generate", "--abi", "15", "--js-runtime", runtime)
  tree_sitter(folder, "build", "--output", "graticule.so")
  place(vim.fs.joinpath(folder, "graticule.so"), site_file("parser/graticule.so"))
  for _, query in ipairs(QUERIES) do
    place(grammar_file("queries/" .. query), site_file("queries/graticule/" .. query))
  end
  vim.fn.writefile({ digest_of_sources() }, site_file(STAMP))
end

--- What stands in the way of installing, if anything.
---@return string?
function M.obstacle()
  if vim.fn.filereadable(grammar_file("grammar.js")) == 0 then
    return "the parser is built from a whole checkout; there is no " .. grammar_file("grammar.js")
  elseif vim.fn.executable("tree-sitter") == 0 then
    return "building the parser needs the tree-sitter command, 0.26 or newer, and a C compiler"
  end
end

function M.is_available()
  local loads, added = pcall(vim.treesitter.language.add, "graticule")
  return loads and added == true
end

--- Whether what install() left was made from other sources than the checkout now has.
function M.is_stale()
  return vim.fn.filereadable(site_file(STAMP)) == 1
    and vim.fn.filereadable(grammar_file("grammar.js")) == 1
    and vim.fn.readfile(site_file(STAMP))[1] ~= digest_of_sources()
end

--- Starts highlighting in the current buffer and offers folds, if the parser is there.
function M.attach()
  if M.is_available() and vim.treesitter.query.get_files("graticule", "highlights")[1] then
    vim.treesitter.start()
    vim.wo[0][0].foldexpr = "v:lua.vim.treesitter.foldexpr()"
  end
end

---@return boolean installed
function M.install()
  local was_loaded = M.is_available()
  local folder = vim.fn.tempname()
  local failure = M.obstacle() or select(2, pcall(build_and_place, folder))
  vim.fn.delete(folder, "rf")
  if failure then
    vim.notify(failure, vim.log.levels.ERROR)
    return false
  elseif was_loaded then
    vim.notify("installed the Graticule parser; restart Neovim to use it")
    return true
  end
  -- Neovim remembers which folders of its path exist until the option is set again.
  vim.o.runtimepath = vim.o.runtimepath
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    if vim.bo[buffer].filetype == "graticule" then
      vim.api.nvim_buf_call(buffer, M.attach)
    end
  end
  vim.notify("installed the Graticule parser")
  return true
end

return M
