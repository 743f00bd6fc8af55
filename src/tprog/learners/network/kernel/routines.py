"""How the kernel's functions are compiled: as fragments, which become machine code only together.

Numba optimises and assembles each function anew inside every function that calls it, directly or
not. Here that is done once, for the whole kernel.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from numba import extending, njit
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

# Numba's annotations do not describe how an intrinsic is called.
intrinsic: Callable[[Any], Any] = extending.intrinsic
# Nothing in the kernel allocates or raises.
LEAN: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}


class _Fragment(JITCodeLibrary):
    """Unoptimised LLVM code, for a caller to link in."""

    attributes: tuple[str, ...] = ()

    def add_ir_module(self, ir_module: Any) -> None:
        for function in ir_module.functions:
            for attribute in () if function.is_declaration else self.attributes:
                function.attributes.add(attribute)
        super().add_ir_module(ir_module)

    @property
    def codegen(self) -> Any:
        # Numba would write to a variable in the machine code, and there is none.
        return SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_functions(self, ll_module: Any) -> None:
        """Left to the caller."""

    def _optimize_final_module(self) -> None:
        """Left to the caller."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _FragmentCompiler(Compiler):
    def compile_extra(self, func: Any) -> Any:
        self.state.library = _Fragment(self.state.targetctx.codegen(), func.__qualname__)
        self.state.library.attributes = func.llvm_attributes
        return super().compile_extra(func)


def _fragment(*attributes: str, **options: Any) -> Callable[[Any], Any]:
    def decorate(function: Any) -> Any:
        function.llvm_attributes = attributes
        return njit(**_INTERNAL, **options)(function)

    return decorate


_INTERNAL: dict[str, Any] = LEAN | {
    "no_cpython_wrapper": True,
    "no_rewrites": True,
    "pipeline_class": _FragmentCompiler,
}
# Loops over `Lanes` are short, and "optsize" keeps LLVM from unrolling them. A routine is compiled
# anew for each literal that it is passed, so callers write `np.int64(0)`.
routine = _fragment("noinline", "optsize", fastmath=False)
inlined = _fragment("alwaysinline", fastmath=False)
# For a long loop over floats, which LLVM vectorises by itself.
vectorised = _fragment("noinline", fastmath={"reassoc"})
