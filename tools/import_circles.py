"""An import-linter contract that forbids any circle of imports among modules.

Its own `acyclic_siblings` compares siblings only, so it misses a circle that runs through a package's `__init__.py`.
"""

import graphlib

from grimp import ImportGraph
from importlinter import Contract, ContractCheck, output


class NoCircles(Contract):
    """Imports inside functions and under TYPE_CHECKING count too."""

    def check(self, graph: ImportGraph, verbose: bool) -> ContractCheck:
        imports = {
            module: graph.find_modules_directly_imported_by(module) - {module} for module in sorted(graph.modules)
        }
        try:
            graphlib.TopologicalSorter(imports).prepare()
        except graphlib.CycleError as problem:
            return ContractCheck(kept=False, metadata={"circle": problem.args[1][::-1]})
        return ContractCheck(kept=True)

    def render_broken_contract(self, check: ContractCheck) -> None:
        output.print_error(" -> ".join(check.metadata["circle"]))
