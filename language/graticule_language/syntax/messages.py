"""Words a syntax error, in the light of the repair that was found for it."""

import unicodedata

from graticule_grammar import RESERVED
from graticule_grammar.tables import END
from graticule_language.look_alikes import character
from graticule_language.places import Span
from graticule_language.prose import listed, listed_names, quoted
from graticule_language.source import newline_of
from graticule_language.syntax.attempt import CLOSERS, Attempt, Repair
from graticule_language.syntax.lexer import FOREIGN, MISSING, NAME, Token
from graticule_language.syntax.outline import KEYWORDS
from graticule_language.syntax.pasted import UNDECODED, report_undecoded
from graticule_language.syntax.report import Report
from graticule_language.syntax.search import Guess

_OPERAND_STARTS = {NAME, MISSING, "NUMBER", "HEX", "STRING", "true", "false", "if", "not", *"([-+~"}
_CONTINUATIONS = {"**", ">>", "==", "!=", "<=", ">=", "and", "or", *"^&|*/%+-<>([."}
# A kind that only one construct allows, that construct, and the kinds that its name covers.
_CONSTRUCTS = (
    ("var", "a statement", {*_OPERAND_STARTS, "let", "var", "for", "while", "loop", "else", ";"}),
    ("state", "an equation", {NAME}),
    ("monitor", "a setting", {NAME}),
    ("true", "an expression", {*_OPERAND_STARTS, "let"}),
    (MISSING, "a type", _OPERAND_STARTS),
    ("UNIT_VARIABLE", "a unit", {"UNIT_VARIABLE", NAME, "NUMBER", "in", "("}),
    ("%", "an operator", _CONTINUATIONS),
    (NAME, "a name", {NAME}),
    ("NUMBER", "a number", {"NUMBER", "-", "+"}),
)
_TOUCHING = frozenset("()[]<>,;:.") | {".."}  # written with no space before


def explain(attempt: Attempt, guess: Guess | None, report: Report) -> None:
    if attempt.found.text == UNDECODED:
        report_undecoded(attempt.found.start, report)
        return
    if guess is None or _is_symbol(attempt.found):
        _unexpected(attempt, report)
        return
    repair = guess.repair
    removed = attempt.tokens[repair.start : repair.end]
    closers = [kind for kind in repair.kinds if kind in CLOSERS.values()]
    if repair.kinds == (";",) and not removed:
        _missing_semicolon(attempt, repair, report)
    elif removed and removed[0].kind in RESERVED and repair.kinds == (NAME,):
        _reserved(attempt, removed[0], report)
    elif closers and not removed and set(repair.kinds) <= {*closers, ";"}:
        _unclosed(attempt, repair, closers[0], report)
    elif not guess.is_complete or {MISSING, NAME, "NUMBER"} & set(repair.kinds):
        _unexpected(attempt, report)
    elif not repair.tokens:
        _surplus(removed[0], report)
    elif removed or len(repair.tokens) > 1 or repair.kinds == ("*",):
        _unexpected(attempt, report, repair)
    else:
        _omitted(attempt, repair, report)


def explain_stray(attempt: Attempt, report: Report) -> None:
    """Text where a declaration should start."""
    found = attempt.found
    if found.text == UNDECODED:
        report_undecoded(found.start, report)
        return
    span = Span(found.start, attempt.tokens[-1].end)
    if span == found.span and found.kind in ")]};,":
        _surplus(found, report)
        return
    hint = f"a declaration starts with {listed_names(KEYWORDS, 'or')}"
    labels = []
    if found.kind in ("let", "var"):
        hint = "outside a function, name a value with `const`"
    elif attempt.at and attempt.token(len(attempt.tokens) - 2).kind == "}":
        labels.append((attempt.previous.span, "the declaration before it ends here"))
    report.error(span, f"expected a declaration, found {_shown(found)}", hint, labels=labels)


def explain_briefly(attempt: Attempt, report: Report) -> None:
    """For text nested so deeply that finding what could come next would take long."""
    found = attempt.found
    report.error(
        found.span if found.text else attempt.previous.span,
        f"this deeply nested text cannot continue with {_shown(found)}",
        "check that each bracket is closed",
    )


def _is_symbol(token: Token) -> bool:
    """Such as `√` or `±`, to remove which would change what was meant."""
    return not token.text.isascii() and unicodedata.category(token.text[0]) == "Sm"


def _missing_semicolon(attempt: Attempt, repair: Repair, report: Report) -> None:
    gap = repair.tokens[0].span
    before = attempt.tokens[repair.start - 1]
    fix = report.fix("Insert `;`", (gap, ";"))
    report.error(gap, f"expected `;` after {_shown(before)}", "end the line with `;`", fix)


def _reserved(attempt: Attempt, word: Token, report: Report) -> None:
    message = f"`{word.text}` is a reserved word, so it cannot be a name"
    report.error(word.span, message, f"choose another name, such as `{word.text}_`")


def _unclosed(attempt: Attempt, repair: Repair, closer: str, report: Report) -> None:
    gap = repair.tokens[0].span
    opener = attempt.unclosed(repair.start)[-1]
    hint = f"close it with `{closer}`"
    if closer == "}" and attempt.tokens[repair.start].kind == END:
        hint += ", before the next declaration: declarations do not nest"
    written = "".join(repair.kinds)
    if repair.kinds == ("}",):
        written = _closing_brace(opener, gap, report)
    report.error(
        opener.span,
        f"this `{opener.kind}` is never closed",
        hint,
        report.fix(f"Insert {quoted(written)}", (gap, written)),
        labels=[(gap, f"expected `{closer}` here")],
    )


def _closing_brace(opener: Token, gap: Span, report: Report) -> str:
    if not report.breaks_line(opener.end, gap.start):
        return " }"
    line = report.text[: opener.start + 1].replace("\r", "\n").rpartition("\n")[2]
    return f"{newline_of(report.text)}{line.removesuffix(line.lstrip())}}}"


def _surplus(token: Token, report: Report) -> None:
    hint = "it closes nothing" if token.kind in CLOSERS.values() else "remove it"
    fix = report.fix(f"Remove {_shown(token)}", (token.span, ""))
    report.error(token.span, f"{_shown(token)} does not belong here", hint, fix)


def _omitted(attempt: Attempt, repair: Repair, report: Report) -> None:
    (kind,) = repair.kinds
    before, after = attempt.tokens[repair.start - 1], attempt.tokens[repair.start]
    gap, written = repair.tokens[0].span, kind if kind in _TOUCHING else f" {kind}"
    if kind in "([" and not (before.kind in (NAME, "NUMBER") or before.kind in ")]"):
        gap = Span(after.start, after.start)
    fix = report.fix(f"Insert `{kind}`", (gap, written))
    message = f"expected `{kind}` between {_shown(before)} and {_shown(after)}"
    report.error(after.span, message, None, fix)


def _unexpected(attempt: Attempt, report: Report, repair: Repair | None = None) -> None:
    found, previous = attempt.found, attempt.previous
    expected = attempt.automaton.expected(attempt.stacks[-1])
    fixes = []
    if repair and repair.end > repair.start and repair.kinds != ("*",):
        fixes.append(report.rewrite(found.span, repair.kinds[0]))
    elif repair and repair.kinds == ("*",) and repair.end == repair.start:
        times = " * " if "%" in expected else "*"
        fixes.append(report.fix("Insert `*`", (Span(previous.end, found.start), times)))
    # What is missing at the end of a line is a mistake of that line, not of the next.
    is_cut_short = found.kind == END or (
        attempt.starts_line(attempt.at) and previous.kind not in ";{}" and not fixes
    )
    message = f"expected {_described(expected)} after {_shown(previous)}"
    if found.kind != END:
        message += f", found {_shown(found)}"
    hint = None
    if found.kind in RESERVED and NAME in expected and not is_cut_short:
        hint = f"`{found.kind}` is a reserved word, so it cannot be a name"
    elif found.kind == "=" and "==" in expected:
        hint = "`==` compares; `=` only assigns"
    report.error(previous.span if is_cut_short else found.span, message, hint, *fixes)


def _described(expected: set[str]) -> str:
    words = []
    rest = expected - {END}
    if "where" in rest:  # a type can go on in many ways, and seldom should
        rest -= {".", "<", "[", "in", "where"}
    for sign, construct, covered in _CONSTRUCTS:
        if sign in rest:
            words.append(construct)
            rest -= covered
    marks = sorted(rest, key=lambda kind: (kind.isalpha(), kind))
    return listed([*words, *(f"`{kind}`" for kind in marks)], "or")


def _shown(token: Token) -> str:
    if token.kind == END:
        return "the end of the declaration"
    if token.kind == FOREIGN and len(token.text) == 1 and not "!" <= token.text <= "~":
        return f"the character {character(token.text)}"
    if token.text == "`":
        return "a backtick"
    is_placeholder = token.kind == MISSING or (token.kind.isupper() and not token.text)
    return "this" if is_placeholder else quoted(token.text or token.kind)
