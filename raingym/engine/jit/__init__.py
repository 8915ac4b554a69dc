"""All that touches the insides of Numba or LLVM. Look here first when an upgrade of either breaks something."""
