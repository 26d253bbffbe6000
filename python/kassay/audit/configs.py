"""Takes the place of an autotuner's search, so that every run of a test uses the configs that kassay chose."""

from collections.abc import Callable
from typing import Any

from kassay_adapter import Json


class ConfigChoice:
    """A kernel gets the config in `wanted` that is its own. Otherwise it gets the first that fits, from `usual` on."""

    def __init__(self, usual: int, wanted: list[str]) -> None:
        self._usual = usual
        self._wanted = set(wanted)
        self._offered: dict[str, dict[str, None]] = {}
        self._used: set[str] = set()
        self._passed_over: set[str] = set()
        self.current = ""  # the config that is being launched

    def run(
        self, kernel: str, configs: dict[str, Any], use: Callable[[Any], Any], passed_over: Callable[[Exception], bool]
    ) -> Any:
        """`configs` are what a search would try for this call. It would drop those whose error is `passed_over`."""
        self._offered.setdefault(kernel, {}).update(dict.fromkeys(configs))
        names = list(configs)
        start = self._usual % len(names)
        names = sorted(names[start:] + names[:start], key=lambda name: name not in self._wanted)
        for name in names:
            self.current = name
            try:
                result = use(configs[name])
            except Exception as error:
                if not passed_over(error):
                    self._used.add(name)
                    raise
                self._passed_over.add(name)
                if name == names[-1]:
                    raise
            else:
                self._used.add(name)
                return result
            finally:
                self.current = ""

    def report(self) -> Json:
        return {
            "offered": {kernel: list(names) for kernel, names in self._offered.items()},
            "used": sorted(self._used),
            "passed_over": sorted(self._passed_over - self._used),
        }
