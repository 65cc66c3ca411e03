"""Has Lark compile the grammar, and turns its terminals and LALR(1) table into plain data."""

from lark import Lark
from lark.grammar import Rule, Terminal
from lark.lexer import PatternStr
from lark.parsers.lalr_analysis import Shift

from graticule_grammar.tables import Production, Tables


def compile_grammar(grammar: str) -> Tables:
    lark = Lark(grammar, parser="lalr", lexer="basic")
    table = lark.parser.parser.parser.parse_table
    literals = {t.name: t.pattern.value for t in lark.terminals if type(t.pattern) is PatternStr}
    others = sorted(lark.terminals, key=lambda terminal: (-terminal.priority, terminal.name))
    numbers = {rule: number for number, rule in enumerate(lark.rules)}
    rule_names = {rule.origin.name for rule in lark.rules}

    actions: list[dict[str, int]] = [{} for _ in table.states]
    gotos: list[dict[str, int]] = [{} for _ in table.states]
    for state, row in table.states.items():
        for symbol, (action, target) in row.items():
            entries = gotos[state] if symbol in rule_names else actions[state]
            entries[literals.get(symbol, symbol)] = target if action is Shift else ~numbers[target]

    return Tables(
        patterns={t.name: t.pattern.to_regexp() for t in others if t.name not in literals},
        ignored=sorted(lark.ignore_tokens),
        literals=sorted(literals.values()),
        productions=[_production(rule) for rule in lark.rules],
        actions=actions,
        gotos=gotos,
        start=table.start_states["start"],
        accept=table.end_states["start"],
    )


def _production(rule: Rule) -> Production:
    """Lark's rules for shaping a tree: `_inlined`, `?collapsed`, `[optional]` and `-> alias`."""
    symbols = iter(enumerate(rule.expansion))
    children: list[int | None] = []
    for absent in rule.options.empty_indices or [False] * len(rule.expansion):
        if absent:
            children.append(None)
            continue
        position, symbol = next(symbols)
        if not (isinstance(symbol, Terminal) and symbol.filter_out):
            children.append(position)

    name = str(rule.origin.name)
    action = str(rule.alias or name)
    if name.startswith("_"):
        action = "_"
    elif rule.options.expand1 and not rule.alias and len(children) == 1:
        action = ""
    return Production(rule=name, size=len(rule.expansion), action=action, children=children)
