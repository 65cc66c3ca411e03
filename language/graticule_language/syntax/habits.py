"""Recognises what other languages and typeset formulas would write, and says what to write here."""

import unicodedata
from collections.abc import Callable

from graticule_grammar.tables import END
from graticule_language.look_alikes import DASHES
from graticule_language.places import Span
from graticule_language.syntax.attempt import Attempt, Repair
from graticule_language.syntax.lexer import FOREIGN, MISSING, NAME, Token
from graticule_language.syntax.pasted import typeset_number, typeset_token
from graticule_language.syntax.report import Report
from graticule_language.syntax.spiking_habits import bracketed_flag, python_slice, unprimed_equation

_PRODUCTS = "`*` is the product; on multivectors, `^` is the outer product and `|` the inner"
_SPELLINGS = {
    **dict.fromkeys(DASHES, "-"),
    **dict.fromkeys("×✕⨯·⋅∙•∗", "*"),
    **dict.fromkeys("÷∕⁄", "/"),
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "∧": "^",
    "∨": "&",
    "→": "->",
    "&&": "and",
    "||": "or",
    "!": "not",
    "¬": "not",
    "===": "==",
    "!==": "!=",
    "=>": "->",
    "::": ".",
    "...": "..",
    "…": "..",
}
_SUPERSCRIPTS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_DEGREES = {"°": "deg", "°C": "degC", "°F": "degF", "℃": "degC", "℉": "degF"}


def mark_returns(tokens: list[Token]) -> list[Token]:
    """`return -x;` would parse as a subtraction, so `return` is no name unless it is declared."""
    uses = [index for index, token in enumerate(tokens) if token.text == "return"]
    if not uses or any(index == 0 or tokens[index - 1].kind not in ";{}" for index in uses):
        return tokens
    return [token.taken_as(FOREIGN) if token.text == "return" else token for token in tokens]


def is_foreign_comment(token: Token) -> bool:
    return token.text.startswith(("/*", "#"))


def translate_habit(attempt: Attempt, report: Report) -> Repair | None:
    """If the parser stopped at a known habit, reports it and gives the repair."""
    for recognise in _RECOGNISERS:
        if (repair := recognise(attempt, report)) is not None:
            return repair
    return None


def _comment(attempt: Attempt, report: Report) -> Repair | None:
    found = attempt.found
    if not is_foreign_comment(found):
        return None
    opening = "#" if found.text[0] == "#" else "/*"
    ends_line = attempt.token(attempt.at + 1).kind == END or report.breaks_line(
        found.end, attempt.token(attempt.at + 1).start
    )
    fixes = []
    if ends_line and not report.breaks_line(*found.span):
        words = found.text[len(opening) :].removesuffix("*/").rstrip()
        fixes.append(report.rewrite(found.span, f"//{words}"))
    hint = "a comment runs from `//` to the end of its line"
    report.error(found.span, f"`{opening}` does not start a comment", hint, *fixes)
    return attempt.replacing(attempt.at)


def _spelling(attempt: Attempt, report: Report) -> Repair | None:
    found = attempt.found
    meant = _SPELLINGS.get(found.text)
    if found.text == "::" and attempt.takes(":") and not attempt.takes("."):
        meant = ":"
    rest_of_line = report.text[found.end :].partition("\n")[0]
    if found.kind == "**" and attempt.takes("^") and "]" in rest_of_line:  # else it lacks its `]`
        fix = report.rewrite(found.span, "^")
        report.error(found.span, "a unit's exponent is written with `^`, not `**`", None, fix)
        return attempt.replacing(attempt.at, "^")
    if meant == "not" and attempt.takes("true") and not attempt.takes("not"):
        advice = "`not` binds loosely, so here it needs parentheses: `(not x)`"
        report.error(found.span, f"`{found.text}` is not an operator: write `not`", advice)
        return attempt.dropping_statement()
    if meant is None or not attempt.takes(meant):
        return None
    written = meant
    if meant.isalpha():  # a word must not run into its neighbours
        before, after = report.text[found.start - 1], report.text[found.end : found.end + 1]
        joined = not before.isspace() and (meant != "not" or before.isalnum())
        written = f"{' ' * joined}{meant}{' ' * (not after.isspace())}"
    shown = f"`{found.text}`"
    if not found.text.isascii():
        shown += f" ({unicodedata.name(found.text).lower()})"
    hint = _PRODUCTS if meant == "*" and attempt.takes("+") else None
    fix = report.rewrite(found.span, written)
    report.error(found.span, f"{shown} is not an operator: write `{meant}`", hint, fix)
    return Repair(attempt.at, attempt.at + 1, (Token(meant, meant, *found.span),))


def _superscript(attempt: Attempt, report: Report) -> Repair | None:
    found = attempt.found
    exponent = found.text.translate(_SUPERSCRIPTS)
    if exponent == found.text or not exponent.removeprefix("-").isdecimal():
        return None
    if not attempt.takes("^"):
        return None
    operator, written = ("**", f" ** {exponent}") if attempt.takes("**") else ("^", f"^{exponent}")
    message = f"a power is written `{written.strip()}`, not as the superscript `{found.text}`"
    report.error(found.span, message, None, report.rewrite(found.span, written))
    kinds = [(operator, operator), *[("-", "-")] * exponent.startswith("-")]
    kinds.append(("NUMBER", exponent.removeprefix("-")))
    tokens = tuple(Token(kind, text, *found.span) for kind, text in kinds)
    return Repair(attempt.at, attempt.at + 1, tokens)


def _degrees(attempt: Attempt, report: Report) -> Repair | None:
    found = attempt.found
    if (unit := _DEGREES.get(found.text)) is None:
        return None
    name = Token(NAME, unit, *found.span)
    tokens: tuple[Token, ...] = (name,)
    if not attempt.takes("UNIT_VARIABLE"):
        if attempt.previous.kind != "NUMBER" or not attempt.takes("["):
            return None
        tokens, unit = (name.taken_as("["), name, name.taken_as("]")), f"[{unit}]"
    fix = report.rewrite(found.span, unit)
    report.error(found.span, f"the unit `{found.text}` is written `{unit}`", None, fix)
    return Repair(attempt.at, attempt.at + 1, tokens)


def _string(attempt: Attempt, report: Report) -> Repair | None:
    found = attempt.found
    if found.kind != FOREIGN or found.text[0] not in '"“”„«‘' or not attempt.takes("STRING"):
        return None
    if len(found.text) == 1 or found.text[-1] not in '"“”»’':
        report.error(found.span, "this string is never closed", 'end it with `"` on the same line')
        return attempt.dropping_statement()
    fix = report.rewrite(found.span, f'"{found.text[1:-1]}"')
    report.error(found.span, 'a string is written between straight quotes, `"`', None, fix)
    return attempt.replacing(attempt.at, MISSING)


def _compound_assignment(attempt: Attempt, report: Report) -> Repair | None:
    found = attempt.found
    if found.text not in ("+=", "-=", "*=", "/=", "%=", "**=", "++") or not attempt.takes("="):
        return None
    start = attempt.statement_start()
    if start is None or attempt.tokens[start].kind != NAME:
        return None
    target = Span(attempt.tokens[start].start, attempt.previous.end).of(report.text)
    operator = found.text[:-1]
    value = attempt.tokens[attempt.at + 1 : attempt.statement_end(start)]
    if value and value[-1].kind == ";":
        value.pop()
    operand = Span(value[0].start, value[-1].end).of(report.text) if value else "1"
    if not _stays_grouped(operator, value):
        operand = f"({operand})"
    written = f"{target} = {target} {operator} {operand}"
    whole = Span(attempt.tokens[start].start, (value[-1] if value else found).end)
    hint = f"write the assignment out, as in `x = x {operator} 1;`"
    report.error(found.span, f"there is no `{found.text}`", hint, report.rewrite(whole, written))
    return attempt.replacing(attempt.at, "=", *[MISSING] * (not value))


def _stays_grouped(operator: str, value: list[Token]) -> bool:
    """Whether `x operator value` is certain to take the whole value as its operand."""
    tighter = ("*", "/", "%") if operator in ("+", "-") else ()
    depth = 0
    for token in value:
        depth += (token.kind in "([") - (token.kind in ")]")
        is_plain = token.kind in (NAME, "NUMBER", "HEX", ".", ")", "]", "**", *tighter)
        if depth == 0 and not is_plain:
            return False
    return True


def _left_shift(attempt: Attempt, report: Report) -> Repair | None:
    found = attempt.found
    if found.text != "<<" or not attempt.takes(">>"):
        return None
    fixes = []
    left, right = attempt.previous, attempt.token(attempt.at + 1)
    stands_alone = attempt.tokens[attempt.at - 2].kind in "=([{};," and (
        attempt.token(attempt.at + 2).kind in ")]};,"
    )
    if stands_alone and {left.kind, right.kind} <= {NAME, "NUMBER", "HEX"}:
        fixes.append(report.rewrite(Span(left.start, right.end), f"shl({left.text}, {right.text})"))
    report.error(found.span, "there is no `<<`", "shift an integer with `shl(x, n)`", *fixes)
    return attempt.replacing(attempt.at, "*", MISSING, "*")


def _misplaced_requirement(attempt: Attempt, report: Report) -> Repair | None:
    """As a system would have it, among a function's statements."""
    start, word = attempt.at - 1, attempt.previous
    if word.text != "require" or attempt.tokens[0].text != "fn" or not attempt.takes("var", start):
        return None
    end = attempt.statement_end(start)
    report.error(
        word.span,
        "a function's `require` ends its signature, and is not a statement",
        "write it before the `{`, as in `fn f(x: real) -> real require error <= 1e-6 { … }`",
    )
    return Repair(start, end)


def _return(attempt: Attempt, report: Report) -> Repair | None:
    found = attempt.found
    if found.text != "return" or not attempt.takes("var"):
        return None
    end = attempt.statement_end(attempt.at)
    value = attempt.tokens[attempt.at + 1 : end]
    edits = [(Span(found.start, attempt.token(attempt.at + 1).start), "")]
    if value and value[-1].kind == ";" and attempt.token(end).kind == "}":
        edits.append((value.pop().span, ""))
    is_last = attempt.token(end).kind == "}" and attempt.token(end + 1).kind == END
    report.error(
        found.span,
        "there is no `return`: a function's result is its last expression, with no `;`",
        None if is_last else "choose between results with `if … { … } else { … }`",
        *[report.fix("Remove `return`", *edits)] * (is_last and bool(value)),
    )
    if not value or value[0].kind == ";":
        return Repair(attempt.at, end)
    return Repair(attempt.at, end, tuple(value))


def _while(attempt: Attempt, report: Report) -> Repair | None:
    found = attempt.found
    if found.kind != "{" or not attempt.takes("at") or not attempt.takes("and"):
        return None
    gap = Span(attempt.previous.end, attempt.previous.end)
    message = "a `while` needs a bound on its rounds: `while … at most N { … }`"
    hint = "every function ends, and its cost is known"
    report.error(found.span, message, hint, report.fix("Add `at most 100`", (gap, " at most 100")))
    bound = (Token(kind, "", gap.start, gap.end) for kind in ("at", "most", MISSING))
    return Repair(attempt.at, attempt.at, tuple(bound))


def _two_words(attempt: Attempt, report: Report) -> Repair | None:
    """`let mut x` and `elif x`, which fail at the word after."""
    previous, at = attempt.previous, attempt.at
    if at < 2:
        return None
    before = attempt.tokens[at - 2]
    if (before.kind, previous.text) == ("let", "mut") and attempt.found.kind == NAME:
        span = Span(before.start, previous.end)
        message = "a variable that can change is declared with `var`, not `let mut`"
        report.error(span, message, None, report.rewrite(span, "var"))
        return Repair(at - 2, at, (Token("var", "var", *span),))
    if previous.text == "elif" and attempt.takes("else", at - 1):
        fix = report.rewrite(previous.span, "else if")
        report.error(previous.span, "there is no `elif`: write `else if`", None, fix)
        return attempt.replacing(at - 1, "else", "if")
    return None


def _is_whole(text: str) -> bool:
    """`isdigit` alone is true of `²`."""
    return text.isascii() and text.isdigit()


def _number(attempt: Attempt, report: Report) -> Repair | None:
    """`.5`, `5.`, `2x` and `5 m`."""
    previous, found, at = attempt.previous, attempt.found, attempt.at
    following = attempt.token(at + 1)
    if found.kind == "." and _is_whole(following.text) and attempt.takes("NUMBER"):
        start, written = at, f"0.{following.text}"
    elif found.kind == "." and _is_whole(previous.text) and following.kind != NAME:
        start, written = at - 1, f"{previous.text}.0"
    else:
        return _juxtaposition(attempt, report)
    span = Span(attempt.tokens[start].start, attempt.tokens[start + 1].end)
    if span.end - span.start != len(written) - 1:
        return None
    message = f"{report.quote(span)} needs a digit on each side of its decimal point"
    report.error(span, message, None, report.rewrite(span, written))
    return Repair(start, start + 2, (Token("NUMBER", written, *span),))


def _juxtaposition(attempt: Attempt, report: Report) -> Repair | None:
    number, found = attempt.previous, attempt.found
    if number.kind != "NUMBER" or not attempt.takes("["):
        return None
    if found.kind == "(" and found.start == number.end and attempt.takes("%"):
        fix = report.fix("Insert `*`", (Span(number.end, number.end), " * "))
        report.error(found.span, f"a product with `{number.text}` needs its `*`", None, fix)
        return attempt.inserting(attempt.at, "*")
    if found.kind != NAME:
        return None
    following = attempt.token(attempt.at + 1).kind
    starts_statement = following in (NAME, "=", "(") or (
        following == "}" and not attempt.takes("}")
    )
    if found.start > number.end and (starts_statement or report.breaks_line(number.end, found.end)):
        return None
    horizon = min(attempt.statement_end(attempt.at) + 1, len(attempt.tokens))
    if any(attempt.reach(attempt.inserting(attempt.at, kind), horizon) == horizon for kind in "[{"):
        return None  # `256B]` and `for i in 0..4 x[i] = 0; }` lack only a bracket
    span = Span(number.start, found.end)
    report.error(
        span,
        f"{report.quote(span)} needs brackets if `{found.text}` is a unit, or else an operator",
        "a unit stands in brackets after its number, and a product needs `*`",
        report.rewrite(span, f"{number.text}[{found.text}]"),
        report.rewrite(span, f"{number.text} * {found.text}"),
    )
    return Repair(attempt.at - 1, attempt.at + 1, (Token(MISSING, "", *span),))


def _tuple_index(attempt: Attempt, report: Report) -> Repair | None:
    previous, found = attempt.previous, attempt.found
    if previous.kind != "." or found.kind != "NUMBER" or not attempt.takes("**", attempt.at - 1):
        return None
    span = Span(previous.start, found.end)
    hint = "unpack a tuple with `let (a, b) = t;`, and index an array with `xs[0]`"
    report.error(span, f"{report.quote(span)} is not a field", hint)
    return Repair(attempt.at, attempt.at + 1, (previous.followed_by(NAME),))


def _bare_conditional(attempt: Attempt, report: Report) -> Repair | None:
    """`1 + if …`, and `if … { … } * 2`."""
    at = attempt.at
    start = end = None
    if attempt.found.kind == "if" and attempt.takes("true"):
        start, end = at, attempt.block_end(at)
    elif attempt.previous.kind == "}" and attempt.found.kind in _INFIX:
        start, end = _conditional_before(attempt), at
    if start is None or end is None:
        return None
    first, last = attempt.tokens[start], attempt.tokens[end - 1]
    span = Span(first.start, last.end)
    fix = report.fix("Put the `if` in parentheses", (span, f"({span.of(report.text)})"))
    report.error(span, "an `if` needs parentheses to be an operand", None, fix)
    opening = Token("(", "", first.start, first.start)
    return Repair(start, end, (opening, *attempt.tokens[start:end], last.followed_by(")")))


def _conditional_before(attempt: Attempt) -> int | None:
    """Where the `if` starts that has just ended."""
    depth = 0
    for index in range(attempt.at - 1, 0, -1):
        kind = attempt.tokens[index].kind
        depth += (kind == "}") - (kind == "{")
        if depth == 0 and kind == "if" and attempt.tokens[index - 1].kind != "else":
            return index
        if depth < 0 or (depth == 0 and kind in (";", "for", "loop")):
            break
    return None


_INFIX = frozenset(("**", ">>", "==", "!=", "<=", ">=", "and", "or", *"^&|*/%+-<>"))
_RECOGNISERS: tuple[Callable[[Attempt, Report], Repair | None], ...] = (
    _comment,
    unprimed_equation,
    bracketed_flag,
    python_slice,
    _spelling,
    _superscript,
    _degrees,
    _string,
    typeset_token,
    typeset_number,
    _compound_assignment,
    _left_shift,
    _misplaced_requirement,
    _return,
    _while,
    _two_words,
    _number,
    _tuple_index,
    _bare_conditional,
)
