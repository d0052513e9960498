"""Compiles a kernel in two stages, so that no work goes into code that nobody runs.

numba would give every small helper its own Python wrapper, full optimisation and machine code,
and then repeat that work for each caller. Here a function first becomes a *part*, which is LLVM IR
for other kernels to link in. Only a call from Python makes a *program*: a wrapper and all the
parts that it reaches, optimised together and turned into machine code.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

from llvmlite import binding as llvm
from numba.core import types
from numba.core.codegen import JITCodeLibrary, RuntimeLinker
from numba.core.compiler import CompilerBase, DefaultPassBuilder, compile_result
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import register_pass
from numba.core.environment import lookup_environment
from numba.core.lowering import Lower
from numba.core.registry import CPUDispatcher
from numba.core.targetconfig import ConfigStack
from numba.core.typed_passes import NativeLowering
from numba.core.untyped_passes import IRProcessing

from ludogen.games.core.interrupts import CountTurns
from ludogen.games.core.jit_cache import KernelCache, is_ours


class _CachedDispatcher(CPUDispatcher):
    def compile(self, signature: Any) -> Any:
        if not isinstance(self._cache, KernelCache) or signature in self.overloads:
            return super().compile(signature)
        with global_compiler_lock, self._cache.taking_turns(signature, self.targetctx):
            return super().compile(signature)


class Kernel(_CachedDispatcher):
    """A compiled function. Python calls its programs, and other kernels link in its parts."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self._cached_as: Any = None
        super().__init__(function, {}, options, partial(_ProgramCompiler, self))

    def cache_as(self, owner: Any) -> None:
        """Keep the compiled code on disk, under the name of the function `owner`."""
        self._cached_as = owner
        self._cache = KernelCache(owner, _Program)

    @cached_property
    def parts(self) -> Any:
        parts = _PartDispatcher(self.py_func, {}, self.targetoptions, _PartCompiler)
        if self._cached_as is not None:
            parts._cache = KernelCache(self._cached_as, _Part)
        return parts

    @property
    def _numba_type_(self) -> Any:
        return types.Dispatcher(self.parts)


class _PartDispatcher(_CachedDispatcher):
    """What another kernel sees when it calls a `Kernel`."""

    def add_overload(self, part: Any) -> None:
        self.overloads[part.signature.args] = part

    def get_call_template(self, args: Any, named: Any) -> Any:
        if is_ours(self.py_func) and self.targetoptions["forceinline"]:
            # numba would compile `f(0)`, `f(1)` and `f(n)` apart. Inlining folds the constants.
            args = tuple(map(types.unliteral, args))
        return super().get_call_template(args, named)


class _Library(JITCodeLibrary):
    """The code of one function and its callees, for one signature."""

    def global_names(self) -> list[str]:
        return [variable.name for variable in self._final_module.global_variables]

    def environments(self) -> list[Any]:
        """Return the objects through which the code reaches Python, at most one a function."""
        return list(filter(None, map(lookup_environment, self.global_names())))

    def calls_by_name(self) -> bool:
        """Whether it finds a callee only when it runs, as numba arranges for most recursion."""
        return any(name.startswith(RuntimeLinker.PREFIX) for name in self.global_names())

    def pack(self, compiled: Any) -> tuple[Any, ...] | None:
        """Return the arguments for `unpack`, or `None` if the code suits only this process."""
        if self.has_dynamic_globals or self.calls_by_name():
            return None
        compiled.fndesc.typemap = compiled.fndesc.calltypes = None
        environments = [each for each in self.environments() if each.can_cache()]
        return self.dump(), compiled.fndesc, compiled.signature, compiled.environment, environments

    @classmethod
    def unpack(cls, context: Any, code: bytes, description: Any, *rest: Any) -> Any:
        library = cls(context.codegen(), description.qualname)
        library.load(code)
        return library.result(context, description, *rest)

    def result(
        self, context: Any, description: Any, signature: Any, environment: Any, others: list[Any]
    ) -> Any:
        """Return numba's record of a compiled function. `others` are the callees' environments."""
        return compile_result(
            typing_context=context.typing_context,
            target_context=context,
            entry_point=self.entry_point(context, description, environment, others),
            signature=signature,
            objectmode=False,
            lifted=(),
            fndesc=description,
            library=self,
            environment=environment,
            reload_init=[],
            referenced_envs=others,
        )


class _Part(_Library):
    """LLVM IR that is only tidied, since each program optimises it as a whole."""

    is_recursive = False

    def dump(self) -> bytes:
        return self._get_module_for_linking().as_bitcode()

    def load(self, code: bytes) -> None:
        self._shared_module, self._finalized = llvm.parse_bitcode(code), True

    def entry_point(self, context: Any, description: Any, *environments: Any) -> Any:
        """There is no machine code to point to, and numba needs only a key to find the part by."""
        return description

    def _optimize_functions(self, module: Any) -> None:
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.add_instruction_combine_pass()
        passes.run(module, self.codegen._pass_builder())

    def _optimize_final_module(self) -> None:
        # A call by name needs machine code to arrive at.
        self.is_recursive |= self.calls_by_name()
        if self.is_recursive:
            super()._optimize_final_module()

    def _finalize_final_module(self) -> None:
        if self.is_recursive:
            super()._finalize_final_module()
        else:
            self._finalize_dynamic_globals()
            self._finalized = True


class _Program(_Library):
    """A wrapper for Python to call, and the machine code of all that it reaches."""

    def __init__(self, codegen: Any, name: str) -> None:
        super().__init__(codegen, name)
        self.enable_object_caching()

    def dump(self) -> bytes:
        return self._get_compiled_object()

    def load(self, code: bytes) -> None:
        self._set_compiled_object(code)
        self._finalize_final_module()

    def entry_point(self, context: Any, description: Any, environment: Any, others: Any) -> Any:
        function = context.get_executable(self, description, environment)
        for other in others:
            self.codegen.set_env(other.env_name, other)
        return function

    def get_pointer_to_function(self, name: str) -> int:
        return self.codegen._engine.get_function_address(name)

    def _optimize_functions(self, module: Any) -> None:
        """The wrapper is optimised along with the rest."""

    def _optimize_final_module(self) -> None:
        # LLVM drops an internal function once it has been inlined everywhere.
        for function in self._final_module.functions:
            if function.linkage == llvm.Linkage.linkonce_odr:
                function.linkage = llvm.Linkage.internal
        passes, builder = self.codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _PartCompiler(CompilerBase):
    """numba's usual passes, as far as LLVM IR."""

    def define_pipelines(self) -> list[Any]:
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.passes = [
            (_LowerPart if step is NativeLowering else step, name) for step, name in passes.passes
        ]
        if not is_ours(self.state.func_id.func):
            passes.add_pass_after(CountTurns, IRProcessing)
        passes.finalize()
        return [passes]

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        state = self.state
        state.flags.no_compile = state.flags.no_cpython_wrapper = True
        state.library = _Part(state.targetctx.codegen(), function.__qualname__)
        part = super().compile_extra(function)
        part.library.finalize()
        state.targetctx.insert_user_function(part.fndesc, part.fndesc, [part.library])
        return part.library.result(
            state.targetctx, part.fndesc, part.signature, part.environment, []
        )


class _Lowering(Lower):
    def delvar(self, name: str) -> None:
        """Without reference counts, the end of a variable's life needs no code."""
        if self.context.enable_nrt:
            super().delvar(name)

    def emit_environment_object(self) -> None:
        """The few operations that need an environment, such as `print`, declare it themselves."""

    def _lower_call_RecursiveCall(self, *call: Any) -> Any:
        self.library.is_recursive = True
        return super()._lower_call_RecursiveCall(*call)


@register_pass(mutates_CFG=True, analysis_only=False)
class _LowerPart(NativeLowering):
    _name = "ludogen_lower_part"
    lowering_class = _Lowering


class _ProgramCompiler(CompilerBase):
    def __init__(self, kernel: Kernel, *args: Any) -> None:
        super().__init__(*args)
        self._parts = kernel.parts

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        state = self.state
        self._parts.compile(state.args)
        part = self._parts.overloads[state.args]
        description, environment = part.fndesc, part.environment
        context = state.targetctx.subtarget(environment=environment, fndesc=description)
        program = _Program(context.codegen(), function.__qualname__)
        program.add_linking_library(part.library)
        with ConfigStack().enter(state.flags.copy()), context.push_code_library(program):
            context.create_cpython_wrapper(
                program, description, environment, None, state.flags.release_gil
            )
        program.finalize()
        others = program.environments()
        return program.result(context, description, part.signature, environment, others)
