"""How hard to try. These are counts, so a verdict never depends on the machine's speed."""

ATTEMPT_STEPS = 250_000  # monomial operations for one window
COMPLETION_STEPS = 30_000  # of those, once plain division has failed
DECLARATION_STEPS = 1_500_000  # for all the distinct windows of one declaration
WINDOW_TERMS = 600
WINDOW_DEGREE = 64
NUMBER_BITS = 4_096  # of a folded constant, or a coefficient in a proof
INDUCTION_ROUNDS = 12
TRIALS = 240  # small inputs tried in search of a counterexample
TRIAL_STEPS = 400_000  # products of coefficients, over all those trials
SEARCH_VARIABLES = 8  # the largest problem left to Z3's own nonlinear search
SEARCH_DEGREE = 8
SEARCH_RLIMIT = 200_000
