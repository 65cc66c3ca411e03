"""`derivative`, `jvp`, `grad` and `jacobian`: which function, and by which of its arguments."""

from collections.abc import Sequence

from graticule_language.diagnostics import Code
from graticule_language.elaborate import calls, declarations, expressions, generics
from graticule_language.elaborate.context import Context
from graticule_language.elaborate.results import Header
from graticule_language.hypergraph import Derivation, Rule, Vertex
from graticule_language.modules import keyword
from graticule_language.places import Declaration
from graticule_language.prose import counted, quoted
from graticule_language.syntax import tree
from graticule_language.syntax.idioms import is_gap


def derivative(context: Context, node: tree.Call, operator: str) -> Vertex:
    subject, *rest = (each.value for each in node.arguments)
    written = subject.arguments if isinstance(subject, tree.Call) else ()
    found = _derivation(context, subject, operator)
    if found is None:
        others = (each.value for each in written if not is_gap(each))
        values = [expressions.expression(context, each) for each in (*others, *rest)]
        return context.lost(node.span, *values)
    derivation, arguments, order = found
    held = [None if is_gap(x) else expressions.expression(context, x.value) for x in arguments]
    point, *direction = (expressions.expression(context, each) for each in rest)
    sources = (point if (value := held[position]) is None else value for position in order)
    return context.add(Rule.DERIVATIVE, node.span, *sources, *direction, detail=derivation)


def miscounted(context: Context, node: tree.Call, operator: str, wanted: str) -> Vertex:
    rest = "x, dx" if operator == "jvp" else "x"
    message = f"`{operator}` takes {wanted}, not {len(node.arguments)}"
    hint = f"write `{operator}(f, {rest})` or, if `f` takes more, `{operator}(f(a, _, c), {rest})`"
    context.report(Code.TYPE_MISMATCH, message, node.span, hint)
    values = [expressions.expression(context, each.value) for each in node.arguments[1:]]
    return context.lost(node.span, *values)


def _derivation(
    context: Context, subject: tree.Expression, operator: str
) -> tuple[Derivation, Sequence[tree.Argument], Sequence[int]] | None:
    """With the function's arguments as written, and each parameter's position among them."""
    function = _function(context, subject, operator)
    header = function and declarations.definition(context.db, function)
    if function is None or not isinstance(header, Header):
        return None
    names = [each.name for each in header.parameters]
    if isinstance(subject, tree.Call):
        written = subject.arguments
    else:
        written = (tree.Argument(subject.span, None, tree.Name(subject.span, "_")),)
    arguments, sizes = generics.given_sizes(context, header, written)
    gaps = [position for position, each in enumerate(arguments) if is_gap(each)]
    if len(gaps) != 1 or not names or (len(names) > 1 and not isinstance(subject, tree.Call)):
        _report_choice(context, subject, operator, names)
        return None
    order = calls.in_declared_order(context, function.name, names, arguments, subject.span)
    if order is None or sizes is None:
        return None
    return Derivation(function, sizes, operator, order.index(gaps[0])), arguments, order


def _function(context: Context, subject: tree.Expression, operator: str) -> Declaration | None:
    name = subject.callee if isinstance(subject, tree.Call) else subject
    # As in any call, a local hides no function that is called.
    parts = expressions.path_of(context, name)
    if isinstance(name, tree.Name) and name is not subject:
        parts = (name,)
    meaning = context.resolve(parts) if parts else None
    if isinstance(meaning, Declaration) and keyword(context.db, meaning) == "fn":
        return meaning
    if meaning is not None and not isinstance(meaning, Declaration) and not meaning.path:
        return None
    text = name.span.of(context.text)
    hint = f"write the expression as a `fn`, and pass its name: `{operator}(f, x)`"
    if meaning is None and calls.is_built_in(text):
        hint = f"give it a `fn` of its own: `fn f(x) {{ {text}(x) }}`"
    elif parts and meaning is None:
        context.report_unknown_item("function", parts, ())
        return None
    message = f"`{operator}` takes a function declared with `fn`, which {quoted(text)} is not"
    context.report(Code.TYPE_MISMATCH, message, name.span, hint)
    return None


def _report_choice(
    context: Context, subject: tree.Expression, operator: str, names: Sequence[str]
) -> None:
    name = (subject.callee if isinstance(subject, tree.Call) else subject).span.of(context.text)
    message = f"`{operator}` needs exactly one `_`, in place of the argument that varies"
    if not names or not isinstance(subject, tree.Call):
        message = (
            f"`{operator}` varies one argument, and `{name}` takes "
            f"{counted(len(names), 'argument')}"
        )
    example = f"{name}({', '.join(('_', *names[1:]))})"
    hint = f"to vary `{names[0]}` and hold the rest, write `{example}`" if names else None
    context.report(Code.TYPE_MISMATCH, message, subject.span, hint)
