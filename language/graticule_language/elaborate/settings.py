"""The settings of a chip, a mesh, a policy or a network."""

from collections.abc import Callable, Collection, Iterable

from graticule_language.elaborate.context import Context
from graticule_language.syntax import tree


def settings_by_name(
    context: Context,
    written: Iterable[tree.Setting],
    known: Collection[str],
    on_unknown: Callable[[tree.Name], None],
    on_repeat: Callable[[tree.Name], None] | None = None,
) -> dict[str, tree.Setting]:
    """The first of each known name. A repeat is an error, unless `on_repeat` takes it."""
    settings: dict[str, tree.Setting] = {}
    for setting in written:
        name = setting.name
        if name.text not in known:
            on_unknown(name)
        elif name.text not in settings:
            settings[name.text] = setting
        elif on_repeat:
            on_repeat(name)
        else:
            context.report_repeat("a setting", name, settings[name.text].name.span)
    return settings
