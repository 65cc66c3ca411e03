"""The loops that are timed, in LLVM's own language, which no optimiser may shorten."""

from graticule_analysis.costs import Work

STEPS_A_TURN = 16

# Each takes the result of the one before, and stays near 1, clear of slow subnormal numbers.
_STEPS = {
    "add": "{y} = fadd double {x}, %k",
    "multiply": "{y} = fmul double {x}, %k",
    "divide": "{y} = fdiv double %k, {x}",
    "sqrt": "{y}a = call double @llvm.sqrt.f64(double {x})\n{y} = fadd double {y}a, %k",
    "sin": "{y}a = call double @llvm.sin.f64(double {x})\n{y} = fadd double {y}a, %k",
    "log": "{y}a = call double @llvm.log.f64(double {x})\n{y} = fadd double {y}a, %k",
}
CHAINS = {
    Work.OP: ("add",),
    Work.MUL: ("multiply",),
    Work.DIV: ("divide",),
    Work.MATH: ("sqrt", "sin", "log"),  # each with an addition
    Work.MEMORY: ("load",),
}

_DECLARATIONS = """
declare double @llvm.sqrt.f64(double)
declare double @llvm.sin.f64(double)
declare double @llvm.log.f64(double)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
"""

_CHAIN = """
define void @{name}(ptr %cell, i64 %turns) {{
start:
  %k = load {type}, ptr %cell
  br label %turn
turn:
  %done = phi i64 [0, %start], [%next, %turn]
  %x0 = phi {type} [%k, %start], [%x{last}, %turn]
{steps}
  %next = add i64 %done, 1
  %again = icmp ult i64 %next, %turns
  br i1 %again, label %turn, label %end
end:
  store volatile {type} %x{last}, ptr %cell
  ret void
}}
"""

# The sender fills the shared buffer and raises the flag; the receiver empties it and lowers it.
# Either returns 0 as soon as it is told to stop, so neither can wait for ever.
_PLAYER = """
define i64 @{name}(ptr %flag, ptr %stop, ptr %from, ptr %to, i64 %size, i64 %turns) {{
start:
  %has_payload = icmp ne i64 %size, 0
  br label %wait
wait:
  %done = phi i64 [0, %start], [%done, %check], [%next, %pass]
  %seen = load atomic i64, ptr %flag acquire, align 8
  %is_mine = icmp eq i64 %seen, {mine}
  br i1 %is_mine, label %act, label %check
check:
  %told = load atomic i64, ptr %stop monotonic, align 8
  %stops = icmp ne i64 %told, 0
  br i1 %stops, label %stopped, label %wait
act:
  br i1 %has_payload, label %copy, label %pass
copy:
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %size, i1 true)
  br label %pass
pass:
  store atomic i64 {theirs}, ptr %flag release, align 8
  %next = add i64 %done, 1
  %again = icmp ult i64 %next, %turns
  br i1 %again, label %wait, label %end
end:
  ret i64 1
stopped:
  ret i64 0
}}
"""


def assembly() -> str:
    chains = [_chain(name, "double", step) for name, step in _STEPS.items()]
    chains.append(_chain("load", "ptr", "{y} = load volatile ptr, ptr {x}"))
    players = [
        _PLAYER.format(name=name, mine=mine, theirs=1 - mine)
        for mine, name in enumerate(("send", "receive"))
    ]
    return "".join([_DECLARATIONS, *chains, *players])


def _chain(name: str, type_: str, step: str) -> str:
    steps = "\n".join(step.format(x=f"%x{at}", y=f"%x{at + 1}") for at in range(STEPS_A_TURN))
    return _CHAIN.format(name=f"chain_{name}", type=type_, last=STEPS_A_TURN, steps=steps)
