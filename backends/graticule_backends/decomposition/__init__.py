"""Splits what is too much for one node of a chip, and fuses what is too little.

It rewrites source, and returns the new text only once that has been checked and run beside the old.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from graticule_analysis.checks.colocation import check_colocation
from graticule_analysis.checks.declarations import body_findings
from graticule_analysis.systems.flatten import flattened, network
from graticule_analysis.systems.network import Network
from graticule_analysis.systems.parts import on_one_chip_only
from graticule_backends.decomposition import fusion, harnesses
from graticule_backends.decomposition.draft import Draft
from graticule_backends.decomposition.frames import kernel_units
from graticule_backends.decomposition.reading import Approach
from graticule_backends.decomposition.results import Decomposition, Fusion, MadeKernel, Split
from graticule_backends.decomposition.room import Room, demands, greatest
from graticule_backends.decomposition.splitting import Splitter, Use
from graticule_backends.decomposition.verification import MISFITS, Baseline, problems
from graticule_language import modules
from graticule_language.chips import Chip
from graticule_language.diagnostics import Code, Diagnostic, DiagnosticError, Severity
from graticule_language.elaborate.declarations import elaborate, name_place
from graticule_language.hypergraph import Rule
from graticule_language.places import Declaration, Place
from graticule_language.query import Database

__all__ = ["Decomposition", "decompose"]


def decompose(
    db: Database, subject: Declaration, chip: Chip, *, splits: bool = True, fuses: bool = True
) -> Decomposition | Diagnostic:
    """Of a function, a kernel or a system, for a chip with tiles. Only its own file changes."""
    job = _Job(Draft(db, subject.module), subject, chip)
    try:
        return job.run(splits, fuses)
    except DiagnosticError as error:
        refusal = error.diagnostic

    def is_original(place: Place) -> bool:
        text = modules.declaration_text(db, place.declaration)
        return text == job.draft.text_of(place.declaration)

    place = refusal.place if is_original(refusal.place) else name_place(db, subject)
    labels = tuple(each for each in refusal.labels if is_original(each.place))
    return replace(refusal, place=place, labels=labels, fixes=(), severity=Severity.ERROR)


class _Job:
    def __init__(self, draft: Draft, subject: Declaration, chip: Chip) -> None:
        self.draft, self._db = draft, draft.db
        self._subject, self._chip, self._room = subject, chip, Room(draft.db, chip)
        self._splits: list[Split] = []
        self._fusions: list[Fusion] = []
        self._compared = 0

    def run(self, splits: bool, fuses: bool) -> Decomposition:
        draft, subject, sample = self.draft, self._subject, ""
        for each in body_findings(self._db, subject).diagnostics:
            if each.severity is Severity.ERROR:
                raise DiagnosticError(each)
        if not self._room.supplies:
            raise self._refusal(subject, f"no node of `{self._chip.name}` has a slot for a kernel")
        kind, before = modules.keyword(self._db, subject), self._misfits()
        if kind == "system":
            systems = [subject]
            kernels = dict.fromkeys(x.kernel.declaration for x in self._network(subject).processes)
            for kernel in kernels if splits else ():
                if kernel.module == draft.file:
                    self._split(kernel)
            if fuses:
                self._fuse()
        else:
            kernel = harnesses.add_stream_kernel(draft, subject) if kind == "fn" else subject
            if not self._users(kernel):
                sample = harnesses.sample_system(draft, kernel)
                draft.text += sample
                self._network(modules.declarations(self._db, draft.file)[-1])
            systems = [each.place.declaration for each in self._users(kernel)]
            self._split(kernel, is_function=kind == "fn")
        for code in self._misfits() - before:
            cause = next(each for each in problems(draft) if each.code is code)
            raise self._refusal(subject, f"the parts would not fit: {cause.message}", code)
        remaining = tuple(dict.fromkeys(self._remaining(systems)))
        text = draft.text.removesuffix(sample)
        return Decomposition(text, (*self._splits,), (*self._fusions,), self._compared, remaining)

    def _split(self, kernel: Declaration, is_function: bool = False) -> None:
        """A function's own arrays are not counted until its call is opened, so it always is."""
        opened = set()
        if is_function:
            graph = elaborate(self._db, kernel).graph
            opened = {graph.place(vertex) for vertex, _ in graph.with_rule(Rule.CALL)}
            self._split_instance(self._instances(kernel, only_unfit=False)[0], opened)
        while not is_function and (instances := self._instances(kernel, only_unfit=True)):
            self._split_instance(instances[0], opened)

    def _instances(self, kernel: Declaration, only_unfit: bool) -> list[list[Use]]:
        """The nodes that run a kernel, by its generic arguments."""
        found: dict[object, list[Use]] = defaultdict(list)
        unfit = set()
        for system in self._users(kernel):
            for process, demand in zip(system.processes, demands(self._db, system), strict=True):
                if process.kernel.declaration == kernel:
                    key = process.kernel.generics, kernel_units(self._db, process.kernel)
                    found[key].append(Use(system, process))
                    if not self._room.classes(*demand):
                        unfit.add(key)
        return [uses for key, uses in found.items() if key in unfit or not only_unfit]

    def _split_instance(self, uses: Sequence[Use], opened: set[Place]) -> None:
        draft, kernel = self.draft, uses[0].process.kernel.declaration
        systems = list({id(use.network): use.network for use in uses}.values())
        original, baseline = draft.text, Baseline(draft, systems)
        objection = None
        for is_cautious in (False, True):
            try:
                splitter = Splitter(draft, self._room, uses, Approach(opened, {}, is_cautious))
            except DiagnosticError:
                if is_cautious:
                    break
                raise
            if splitter.plan.count > 1 or not opened:
                draft.apply(list(splitter.edits()))
            names = splitter.kernels if draft.text != original else [kernel.name]
            objection = baseline.objection()
            made = [] if objection else list(self._made(systems, names))
            if unfit := next((each for each in made if not each.classes), None):
                objection = f"`{unfit.name}` would still fit no node"
            if objection is None:
                name = kernel.name if len(names) == 1 else splitter.name
                source = self._subject.name if opened else kernel.name
                is_optimal = splitter.plan.is_optimal and not is_cautious
                self._splits.append(Split(source, name, (*made,), splitter.channels, is_optimal))
                self._compared += baseline.compared
                return
            draft.text = original
        raise self._refusal(
            kernel, f"the best split of `{kernel.name}` was rejected, as {objection}"
        )

    def _made(self, systems: Iterable[Network], names: Sequence[str]) -> Iterator[MadeKernel]:
        """Each as the checker sees it, at its most demanding node."""
        found = defaultdict(list)
        for system in (self._network(each.place.declaration) for each in systems):
            for process, demand in zip(system.processes, demands(self._db, system), strict=True):
                found[process.kernel.declaration].append(demand)
        for name in names:
            needs, memory = greatest(found[Declaration(self.draft.file, name)])
            room = self._room
            yield MadeKernel(name, memory, room.scarce(needs), room.classes(needs, memory))

    def _fuse(self) -> None:
        """A group is left as it is if fusing it would change a result or break a requirement."""
        draft, refused = self.draft, set()
        while True:
            system = self._network(self._subject)
            groups = fusion.fusible_groups(draft, self._room, system)
            group = next((x for x in groups if (*(m.name for m in x),) not in refused), None)
            if group is None:
                return
            original, baseline, before = draft.text, Baseline(draft, [system]), self._misfits()
            made, edits = fusion.fuse(draft, group)
            draft.apply(edits)
            if (
                baseline.objection()
                or self._misfits() - before
                or not next(self._made([system], [made.kernel])).classes
            ):
                draft.text = original
                refused.add(made.nodes)
            else:
                self._fusions.append(made)
                self._compared += baseline.compared

    def _users(self, kernel: Declaration) -> list[Network]:
        systems = self.draft.networks()
        return [x for x in systems if any(p.kernel.declaration == kernel for p in x.processes)]

    def _network(self, system: Declaration) -> Network:
        found = flattened(self._db, system)
        if isinstance(found, Network):
            if found.node_chips:
                raise DiagnosticError(on_one_chip_only(found, "decomposition"))
            return found
        errors = (each for each in problems(self.draft) if each.severity is Severity.ERROR)
        if cause := found or next(errors, None):
            raise DiagnosticError(cause)
        message = f"`{system.name}` has parameters, or uses something that has errors"
        raise self._refusal(system, message, Code.TYPE_MISMATCH)

    def _misfits(self) -> Counter[Code]:
        return Counter(each.code for each in problems(self.draft) if each.code in MISFITS)

    def _remaining(self, systems: Iterable[Declaration]) -> Iterator[str]:
        for system in filter(None, (network(self._db, each) for each in systems)):
            found = check_colocation(self._db, system, self._chip, system.place).diagnostics
            yield from (each.message for each in found if each.severity is Severity.ERROR)

    def _refusal(
        self, subject: Declaration, message: str, code: Code = Code.RESOURCE_EXCEEDED
    ) -> DiagnosticError:
        return DiagnosticError(Diagnostic(code, message, name_place(self._db, subject)))
