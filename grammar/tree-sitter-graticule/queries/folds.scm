[
  (algebra_declaration)
  (struct_declaration)
  (function_declaration)
  (kernel_declaration)
  (system_declaration)
  (test_declaration)
  (description)
  (for_loop)
  (while_loop)
  (endless_loop)
  (if_expression)
  (array)
] @fold
