"""Numba's compiler, arranged so that each kernel goes through LLVM once. That halves the time that compiling takes.

Left alone, Numba optimises each rule and makes machine code of it, and then does both again in every caller on the way
up to the kernel. Here a rule stops at a draft of unoptimised instructions, and a kernel gathers the drafts it calls.
"""

import functools
from types import CodeType, SimpleNamespace
from typing import Any

from llvmlite import binding as llvm
from numba.core import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, DefaultPassBuilder, Flags
from numba.core.targetconfig import ConfigStack

from raingym.engine.jit.columns import hint_loops


class _Library(JITCodeLibrary):
    """The instructions of one function, with no work done on them until they are gathered."""

    has_hints = False  # that a loop is to be vectorised

    def add_ir_module(self, module: Any) -> None:
        self.has_hints |= hint_loops(module)
        super().add_ir_module(module)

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
        tuning.loop_interleaving = tuning.slp_vectorization = False  # `lanes` does that
        tuning.loop_vectorization = any(getattr(each, "has_hints", False) for each in self.callees())
        tuning.loop_unrolling = False  # our loops are short, so the branches that it adds would often be guessed wrong
        passes = llvm.create_pass_builder(self._codegen._tm, tuning)
        module, tidying = self.gather(self._final_module), llvm.create_new_module_pass_manager()
        tidying.add_sroa_pass()  # before each rule is copied into its callers, so that it is done once
        tidying.add_simplify_cfg_pass()
        tidying.run(module, passes)
        passes.getModulePassManager().run(module, passes)
        self._finalize_final_module()
        for library in self.callees():
            if isinstance(library, _Draft):
                self._codegen.set_env(*library.environment)  # which `print` needs, in a rule that is being debugged


# Numba compiles a callee again for each caller whose options differ, so all of ours show it the same ones.
_CALLERS_FLAGS = Flags()
_CALLERS_FLAGS.nrt, _CALLERS_FLAGS.error_model, _CALLERS_FLAGS.forceinline = False, "numpy", True
_FOR_INNER_FUNCTIONS = ("InlineClosureLikes", "MakeFunctionToJitFunction", "NopythonRewrites")
_NEEDLESS = ("IRLegalization", "DumpParforDiagnostics")  # the first only prepares for reference counts


@functools.cache
def _passes(has_inner_functions: bool) -> Any:
    """Numba's usual passes, set up only once, less the slow ones that most rules give nothing to do."""
    passes = DefaultPassBuilder.define_nopython_pipeline(SimpleNamespace(func_ir=None, flags=_CALLERS_FLAGS))
    left_out = _NEEDLESS if has_inner_functions else (*_NEEDLESS, *_FOR_INNER_FUNCTIONS)
    passes.passes = [each for each in passes.passes if each[0].__name__ not in left_out]
    return passes


@functools.cache
class _RememberingTyping:
    """Numba's typing context. It would try every template of an operator anew, at each use and in each round."""

    def __init__(self, context: Any) -> None:
        self._context = context
        self._signatures: dict[tuple[Any, ...], Any] = {}

    def resolve_function_type(self, function: Any, arguments: Any, keywords: Any) -> Any:
        key = function, *arguments
        if keywords or not isinstance(function, types.Function):
            return self._context.resolve_function_type(function, arguments, keywords)
        if self._signatures.get(key) is None:
            self._signatures[key] = self._context.resolve_function_type(function, arguments, keywords)
        return self._signatures[key]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)


class _Pipeline(Compiler):
    library: type[_Library]

    def define_pipelines(self) -> list[Any]:
        return [_passes(any(isinstance(each, CodeType) for each in self.state.func_id.code.co_consts))]

    def _compile_core(self) -> Any:
        state, function = self.state, self.state.func_id.func
        state.typingctx = _RememberingTyping(state.typingctx)
        state.library = self.library(state.targetctx.codegen(), function.__qualname__)
        state.library.enable_object_caching()
        with ConfigStack().enter(_CALLERS_FLAGS):
            (manager,) = self.define_pipelines()
            for kind, _ in manager.passes:  # its own `run` spells out every type for each pass, which adds a tenth
                each = kind()
                each.analysis = manager._analysis
                each.run_pass(state)
        return state.cr


class RulePipeline(_Pipeline):
    library = _Draft


class KernelPipeline(_Pipeline):
    library = _Kernel
