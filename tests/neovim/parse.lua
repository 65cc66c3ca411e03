-- For each text in the JSON file arg[1], prints what tree-sitter makes of it, with byte offsets.

local function captures(name, root, text)
  local query = vim.treesitter.query.get("graticule", name)
  local found = {}
  for id, node in query:iter_captures(root, text) do
    table.insert(found, { query.captures[id], select(3, node:start()), select(3, node:end_()) })
  end
  return found
end

local function collect(node, nodes)
  if node:named() then
    table.insert(nodes, { node:type(), select(3, node:start()), select(3, node:end_()) })
  end
  for child in node:iter_children() do
    collect(child, nodes)
  end
  return nodes
end

local results = {}
for _, text in ipairs(vim.json.decode(assert(io.open(arg[1])):read("*a"))) do
  local root = vim.treesitter.get_string_parser(text, "graticule"):parse()[1]:root()
  local result = { has_error = root:has_error(), nodes = collect(root, {}) }
  for index = 2, #arg do
    result[arg[index]] = captures(arg[index], root, text)
  end
  table.insert(results, result)
end
io.stdout:write(vim.json.encode(results))
