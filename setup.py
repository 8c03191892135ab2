"""Builds the compiled core where there is a C compiler. All else about the package is in pyproject.toml."""

import gc
import os
import runpy
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock

import Cython
from Cython.Build import cythonize
from Cython.Build.Dependencies import create_dependency_tree
from Cython.Compiler import Errors
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, ExecError

compiled = runpy.run_path("routerd/compiled.py")
MODULES: dict[str, Path] = compiled["sources"]()
FOLDER: Path = compiled["build_folder"](MODULES)
SHARED: str = compiled["SHARED"]
CACHE = Path("build/core")

DIRECTIVES = {
    "language_level": 3,
    "annotation_typing": False,  # types come from the .pxd files alone
    "infer_types": True,
    "nonecheck": True,  # with the next, a mistake raises as it does in Python
    "overflowcheck": True,
    "auto_pickle": False,
    "binding": False,
    "embedsignature": True,
    "embedsignature.format": "clinic",
    "emit_code_comments": False,
}
FLAGS = [
    "-O1",  # -O2 takes nearly twice as long to build, and is hardly faster
    '-DCYTHON_SMALL_CODE=__attribute__((cold,optimize("O0")))',  # marks the code that runs once, at the import
    "--param=ggc-min-heapsize=400000",  # GCC then has no garbage to collect
    "-fno-plt",  # nearly every line calls into Python
    "-w",  # nobody can act on a warning about generated code
    "-g1",  # a native profiler can name the lines
    "-ffp-contract=off",  # without these two, some results would be rounded differently from Python's
    "-fno-builtin-pow",
]
LIBRARIES = ["m"]  # or glibc would give `exp` and `log` in the slow wrappers that it keeps for old programs
_CYTHON_IS_BUSY = Lock()
gc.set_threshold(200_000)  # or collecting would take two fifths of Cython's time
Errors.LEVEL = 3  # it would warn of each annotation that it is told to ignore


class BuildCore(build_ext):
    def run(self) -> None:
        self.in_checkout, self.inplace = self.inplace or self.editable_mode, False
        super().run()

    def build_extensions(self) -> None:
        builds = compiled["BUILDS"] if self.in_checkout else Path(self.build_lib, "routerd", "_built")
        for old in builds.glob(f"{compiled['PLATFORM']}-*"):
            if old.name != FOLDER.name:
                shutil.rmtree(old)
        if (builds / FOLDER.name).is_dir() or compiled["is_turned_off"]() or not self._can_compile():
            return
        CACHE.mkdir(parents=True, exist_ok=True)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            jobs = [pool.submit(self._build, extension) for extension in self.extensions]
            for done, _ in enumerate(as_completed(jobs), 1):
                _show_progress(done, len(jobs))
        builds.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=builds) as scratch:  # so that half a build is never found
            (whole := Path(scratch, "whole")).mkdir()
            for extension, job in zip(self.extensions, jobs, strict=True):
                shutil.copy(job.result(), whole / f"{extension.name}.so")
            whole.rename(builds / FOLDER.name)

    def get_outputs(self) -> list[str]:
        return []

    def get_output_mapping(self) -> dict[str, str]:
        return {}

    def _can_compile(self) -> bool:
        with TemporaryDirectory() as scratch:
            (probe := Path(scratch, "probe.c")).write_text("#include <Python.h>\n")
            try:
                self.compiler.compile([str(probe)], scratch, extra_postargs=FLAGS)
            except (CCompilerError, ExecError):
                print(
                    "No C compiler, or no headers of Python: routerd will run interpreted.", file=sys.stderr
                )
                return False
        return True

    def _build(self, extension: Extension) -> Path:
        """The cache goes by content. Cython and setuptools go by file times, which can lie."""
        with TemporaryDirectory(dir=CACHE) as scratch:
            with _CYTHON_IS_BUSY:
                if (cached := CACHE / f"{extension.name}-{self._key(extension)}.so").exists():
                    return cached
                if extension.name == SHARED:
                    extension = Extension(SHARED, [f"{scratch}/{SHARED.rpartition('.')[2]}.c"])
                (in_c,) = cythonize(
                    extension,
                    build_dir=scratch,
                    compiler_directives=DIRECTIVES,
                    emit_linenums=True,
                    quiet=True,
                    shared_utility_qualified_name=SHARED,
                )
            objects = self.compiler.compile(
                in_c.sources, scratch, extra_postargs=FLAGS + in_c.extra_compile_args
            )
            self.compiler.link_shared_object(objects, "module.so", scratch, LIBRARIES)
            return Path(scratch, "module.so").replace(cached)

    def _key(self, extension: Extension) -> str:
        files = [
            file for each in extension.sources for file in create_dependency_tree().all_dependencies(each)
        ]
        tools = sys.version, compiled["PLATFORM"], Cython.__version__, self.compiler.compiler_so
        contents = sorted(Path(file).read_bytes() for file in files)
        return sha256(repr((tools, DIRECTIVES, FLAGS, LIBRARIES, contents)).encode()).hexdigest()[:16]


def _show_progress(done: int, modules: int) -> None:
    """A terminal's line is written over. A log gets a line for each tenth."""
    line = f"Compiling the core: {done} of {modules} modules"
    if sys.stderr.isatty():
        print(f"\r{line}", end="\n" if done == modules else "", file=sys.stderr, flush=True)
    elif 10 * done // modules > 10 * (done - 1) // modules:
        print(line, file=sys.stderr)


setup(
    ext_modules=[
        Extension(SHARED, []),
        *(Extension(name, [os.path.relpath(path)]) for name, path in MODULES.items()),
    ],
    cmdclass={"build_ext": BuildCore},
)
