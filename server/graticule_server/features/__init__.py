"""The answers to an editor's requests: the IDE layer's plain data, turned into LSP."""

from graticule_server.features import (
    completion,
    entries,
    fixes,
    formatting,
    hover,
    navigation,
    semantic_tokens,
    structure,
)

FEATURES = (
    *completion.FEATURES,
    *entries.FEATURES,
    *fixes.FEATURES,
    *formatting.FEATURES,
    *hover.FEATURES,
    *navigation.FEATURES,
    *semantic_tokens.FEATURES,
    *structure.FEATURES,
)
