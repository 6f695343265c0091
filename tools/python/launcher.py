"""Runs a filter's .py file, and lists for the cache all that it turned out to depend on.

Sluice carries this file and starts every Python filter through it, so the watch begins before
the filter's first line. It needs only the standard library. docs/wire.md gives the list's format.
"""

import _posixsubprocess
import functools
import json
import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ExtensionFileLoader, ModuleSpec, SourceFileLoader, all_suffixes
from types import CodeType, FrameType, ModuleType
from typing import Any

# Native code can read files where no hook sees it. These packages only compute.
COMPUTING_PACKAGES = {
    *("numpy", "scipy", "torch", "sklearn", "pandas", "implicit", "numba", "llvmlite"),
    *("zmq", "msgpack", "yaml", "markupsafe", "optree", "gmpy2", "numexpr", "bottleneck"),
}
# The interpreter and native libraries read these where no hook sees it.
UNSEEN_VARIABLES = {
    *("PYTHONPATH", "PYTHONHOME", "PYTHONHASHSEED", "PYTHONOPTIMIZE", "PYTHONUTF8"),
    *("LD_LIBRARY_PATH", "LD_PRELOAD", "LANG", "LC_ALL", "TZ", "CUDA_VISIBLE_DEVICES"),
}
# Sluice sets these itself, from what the cache already knows.
OWN_VARIABLES = {
    *("SLUICE_SOCKET", "SLUICE_USES"),
    *("OMP_NUM_THREADS", "OMP_DYNAMIC", "OMP_WAIT_POLICY", "GOMP_SPINCOUNT"),
    *("OPENBLAS_CORETYPE", "OPENBLAS_THREAD_TIMEOUT"),
}
NOT_DATA = (
    "/proc/",
    "/sys/",
    "/dev/null",
    "/dev/urandom",
    "/dev/tty",
    "/dev/stdout",
    "/dev/stderr",
)
STARTS_PROCESS = "it starts another process"
DOUBTFUL_EVENTS = {
    **dict.fromkeys(("os.system", "os.exec", "os.posix_spawn", "subprocess.Popen"), STARTS_PROCESS),
    **dict.fromkeys(("os.fork", "os.forkpty"), STARTS_PROCESS),
    **dict.fromkeys(("socket.connect", "socket.sendto", "socket.bind"), "it opens a socket"),
    "sqlite3.connect": "it opens a database",
    "ctypes.dlopen": "it loads native code with ctypes",
}
IMPORT_MACHINERY = ("importlib", "_frozen_importlib", "pkg_resources")
STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
unwatched_stat = os.stat


def absolute(path: Any) -> str:
    """Leaves ".." in place, since a link may come before it."""
    return os.path.join(os.getcwd(), os.fsdecode(path))


def is_installed(path: str) -> bool:
    folder = path + os.sep
    in_packages = "/site-packages/" in folder or "/dist-packages/" in folder
    return in_packages or folder.startswith(STANDARD_LIBRARY)


def library_is_loading() -> bool:
    """Whether the innermost import under way is of an installed module, which may probe the
    machine."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    if frame is None or frame.f_globals.get("__name__") == "__main__":
        return False
    return is_installed(frame.f_code.co_filename)


def inode_of(path: str) -> int | None:
    try:
        return unwatched_stat(path).st_ino
    except (OSError, ValueError):
        return None


def native_code() -> set[str]:
    """The interpreter, and the shared libraries that it has loaded."""
    with open("/proc/self/maps", encoding="utf-8", errors="replace") as maps:
        mapped = {line.split(maxsplit=5)[-1].strip() for line in maps if " r-x" in line}
    return {path for path in mapped if path.startswith("/")}


def observed(
    notice: Callable[..., None], call: Callable[..., Any], *given: Any, **named: Any
) -> Any:
    notice(*given[:1])
    return call(*given, **named)


class Watch:
    def __init__(self) -> None:
        self.files: dict[str, int | None] = {}  # with the inode that each had at first
        self.written: set[str] = set()
        self.folders: set[str] = set()
        self.variables = set(UNSEEN_VARIABLES)
        self.searches: set[tuple[str, str]] = set()  # folder and name of a module
        self.doubts: set[str] = set()

    def doubt(self, reason: str) -> None:
        if not library_is_loading():
            self.doubts.add(reason)

    def read(self, path: object = None) -> None:
        if not isinstance(path, (str, bytes, os.PathLike)):
            return
        name = absolute(path)
        known = name in self.files or name in self.written
        if not known and not name.startswith(NOT_DATA) and "__pycache__" not in name:
            self.files[name] = inode_of(name)

    def audit(self, event: str, facts: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(facts[0], int):
            if facts[2] & os.O_TRUNC or (facts[2] & os.O_EXCL and inode_of(facts[0]) is None):
                self.written.add(absolute(facts[0]))
            elif facts[2] & os.O_ACCMODE != os.O_WRONLY:
                self.read(facts[0])
        elif event in ("os.listdir", "os.scandir") and not isinstance(facts[0], int):
            # An import lists whole folders, but depends only on the names that it searches for.
            if not sys._getframe(1).f_globals.get("__name__", "").startswith(IMPORT_MACHINERY):
                self.folders.add(absolute(facts[0] or "."))
        elif event in DOUBTFUL_EVENTS:
            self.doubt(DOUBTFUL_EVENTS[event])

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        """As the first finder of modules, it hears of every import and answers none."""
        for folder in sys.path if path is None else path:
            self.searches.add((os.path.abspath(folder), name.rpartition(".")[2]))

    def watch_environment(self) -> None:
        watch = self

        class Watched(type(os.environ)):  # type: ignore[misc]
            def __getitem__(self, name: str | bytes) -> Any:
                watch.variables.add(os.fsdecode(name))
                return super().__getitem__(name)

            def __iter__(self) -> Any:
                watch.doubt("it reads the whole environment")
                return super().__iter__()

        os.environ.__class__ = os.environb.__class__ = Watched

    def watch_unaudited_calls(self) -> None:
        for name in ("stat", "lstat", "access"):
            original = getattr(os, name)
            setattr(os, name, functools.partial(observed, self.read, original))
            for ability in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
                if original in ability:
                    ability.add(getattr(os, name))
        _posixsubprocess.fork_exec = functools.partial(
            observed, lambda _: self.doubt(STARTS_PROCESS), _posixsubprocess.fork_exec
        )

    def start(self) -> None:
        for name in [*sys.modules, "sitecustomize", "usercustomize"]:
            self.find_spec(name.partition(".")[0], None)
        sys.meta_path.insert(0, self)
        self.watch_environment()
        self.watch_unaudited_calls()
        sys.addaudithook(self.audit)

    def take_in_modules(self, trusted: set[str]) -> None:
        for module in list(sys.modules.values()):
            spec = getattr(module, "__dict__", {}).get("__spec__")
            if not isinstance(spec, ModuleSpec) or not spec.has_location:
                continue
            self.read(spec.origin)
            package = spec.name.partition(".")[0]
            is_native = isinstance(spec.loader, ExtensionFileLoader)
            if is_native and package not in trusted and package not in sys.stdlib_module_names:
                self.doubts.add(f"{package} may read files unseen, and is not in SLUICE_TRUSTS")

    def take_in_searches(self) -> set[str]:
        """Gives each place where a new file would have changed what was imported."""
        endings = ["", "/__init__.py", *all_suffixes()]
        self.folders |= {folder for folder in sys.path if is_installed(folder)}
        return {
            os.path.join(folder, name) + ending
            for folder, name in self.searches
            if not is_installed(folder) and not folder.startswith(NOT_DATA)
            for ending in endings
        }

    def listing(self, trusted: set[str]) -> dict[str, object]:
        self.take_in_modules(trusted)
        for path, inode in list(self.files.items()):
            if inode_of(path) != inode:
                self.doubts.add(f"{path} changed while it ran")
        paths = {*self.files, *self.take_in_searches()}
        installed = {path for path in paths if is_installed(path)} | native_code()
        return {
            "file": sorted(paths - installed),
            "installed": sorted(installed),
            "folder": sorted(path for path in self.folders if not path.startswith(NOT_DATA)),
            "variable": sorted(self.variables - OWN_VARIABLES),
            "unknown": sorted(self.doubts),
        }


def compile_own_modules_afresh() -> None:
    """A .pyc file hides an edit that keeps its source's size and falls within the same second."""
    cached = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
        if is_installed(loader.path):
            return cached(loader, fullname)
        return loader.source_to_code(loader.get_data(loader.path), loader.path)

    SourceFileLoader.get_code = get_code  # type: ignore[assignment,method-assign]


def advice_on_missing(module: str | None) -> str:
    wanted = "numpy, pyzmq and msgpack" if module in ("numpy", "zmq", "msgpack") else "it"
    return f"install {wanted} for {sys.executable}, or name another Python in SLUICE_PYTHON"


def main() -> None:
    del sys.argv[0]
    report = os.environ["SLUICE_USES"]
    # After the archive that holds this file, and with it the helper package.
    sys.path.insert(1, os.path.dirname(os.path.realpath(sys.argv[0])))
    compile_own_modules_afresh()
    watch = Watch()
    watch.start()
    program = ModuleType("__main__")
    program.__file__ = sys.argv[0]
    sys.modules["__main__"] = program
    try:
        with open(sys.argv[0], "rb") as source:
            code = compile(source.read(), sys.argv[0], "exec", dont_inherit=True)
        exec(code, vars(program))
        link = sys.modules.get("sluice.link")
        if link and not link._socket.cache_info().currsize:
            print("a filter must end by calling sluice.run or sluice.train", file=sys.stderr)
    except Exception as error:
        below = error.__traceback__ and error.__traceback__.tb_next
        sys.excepthook(type(error), error.with_traceback(below), below)
        if isinstance(error, ModuleNotFoundError):
            print(advice_on_missing(error.name), file=sys.stderr)
        sys.exit(1)
    finally:
        listing = watch.listing(COMPUTING_PACKAGES | set(vars(program).get("SLUICE_TRUSTS", ())))
        with open(report, "w", encoding="utf-8") as file:
            json.dump(listing, file)


if __name__ == "__main__":
    main()
