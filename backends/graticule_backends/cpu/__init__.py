"""The `cpu` family: scalar IR to native code, through LLVM and with no system compiler."""
