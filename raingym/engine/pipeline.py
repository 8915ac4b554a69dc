"""Numba's compiler, arranged so that each kernel goes through LLVM once. That halves the time to compile a game.

Left alone, Numba optimises each rule and makes machine code of it, and then does both again in every caller on the way
up to the kernel. Here a rule stops at a draft of unoptimised instructions, and a kernel gathers the drafts it calls.
"""

from typing import Any

from llvmlite import binding as llvm
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _Library(JITCodeLibrary):
    """The instructions of one function, with no work done on them until they are gathered."""

    def add_llvm_module(self, module: Any) -> None:
        self._final_module.link_in(module)

    def callees(self) -> list[Any]:
        """Every library that this one calls, directly or through drafts, with the callers first."""
        found: list[Any] = []
        for library in dict.fromkeys(self._linking_libraries):
            found += [library, *(library.callees() if isinstance(library, _Draft) else ())]
        return list(dict.fromkeys(reversed(found)))[::-1]

    def gather(self, module: Any) -> Any:
        """Add the functions that this one calls to a `module` that holds it. They are private to that module."""
        own = {function.name for function in self.get_defined_functions()}
        for library in self.callees():
            code = library._final_module if isinstance(library, _Draft) else library._get_module_for_linking()
            module.link_in(code, preserve=True)
        for function in module.functions:
            if not function.is_declaration and function.name not in own:
                function.linkage = "internal"
        return module


class _Draft(_Library):
    """A rule. It never becomes machine code of its own, so it has no address to give or to be given."""

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> Any:
        return self

    def set_env(self, name: str, environment: Any) -> None:
        self.environment = name, environment

    def _get_module_for_linking(self) -> Any:
        """For a caller that Numba compiles in its usual way."""
        module = self.gather(self._final_module.clone())
        for function in module.functions:
            if not function.is_declaration and function.linkage == llvm.Linkage.external:
                function.linkage = "linkonce_odr"
        return module


class _Kernel(_Library):
    def finalize(self) -> None:
        tuning = llvm.create_pipeline_tuning_options(speed_level=3)
        tuning.loop_vectorization = tuning.loop_interleaving = tuning.slp_vectorization = False  # `lanes` does that
        passes = llvm.create_pass_builder(self._codegen._tm, tuning)
        passes.getModulePassManager().run(self.gather(self._final_module), passes)
        self._finalize_final_module()
        for library in self.callees():
            if isinstance(library, _Draft):
                self._codegen.set_env(*library.environment)  # which `print` needs, in a rule that is being debugged


class _Pipeline(Compiler):
    library: type[_Library]

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class RulePipeline(_Pipeline):
    library = _Draft


class KernelPipeline(_Pipeline):
    library = _Kernel
