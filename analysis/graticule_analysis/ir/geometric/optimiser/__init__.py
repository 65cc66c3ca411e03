"""Finds cheap arithmetic for a polynomial formula over multivectors. It knows nothing of the IR."""
