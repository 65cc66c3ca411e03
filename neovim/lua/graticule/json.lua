local M = {}

--- JSON on one line for a person to read or edit: spaced, with its keys in a steady order.
---@param value any
---@return string
function M.show(value)
  if type(value) ~= "table" then
    return vim.json.encode(value)
  elseif vim.islist(value) then
    return ("[%s]"):format(table.concat(vim.tbl_map(M.show, value), ", "))
  end
  local members = {}
  for key, member in vim.spairs(value) do
    table.insert(members, ("%s: %s"):format(vim.json.encode(key), M.show(member)))
  end
  return ("{%s}"):format(table.concat(members, ", "))
end

return M
