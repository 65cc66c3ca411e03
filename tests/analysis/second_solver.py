"""Asks cvc5 what Z3 was asked."""

import cvc5


def cvc5_status(obligation):
    terms = cvc5.TermManager()
    solver = cvc5.Solver(terms)
    parser = cvc5.InputParser(solver)
    script = f"(set-logic {obligation.logic})\n{obligation.script()}"
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, script, "obligation")
    while not (command := parser.nextCommand()).isNull():
        assert "error" not in command.invoke(solver, parser.getSymbolManager())
    return str(solver.checkSat())


def assert_cvc5_agrees(findings):
    for proof in findings.proofs:
        assert cvc5_status(proof.obligation) == proof.status, proof.claim
