"""What the adapters share when `kassay blame` or `hunt` alters a compile. docs/blame.md has the flags."""

import hashlib
import json

from kassay_adapter import Build, Failure, Json


def note_code(build: Build, code: str) -> None:
    """Call before the code is assembled. It ends a compile that would only give the unaltered binary again."""
    digest = hashlib.sha256(code.encode()).hexdigest()
    if digest == build.kernel.alteration.get("unless-code"):
        raise Failure("unsupported", "the generated code is the same")
    if "trace" in build.kernel.alteration:
        build.keep("code.digest", digest)


def end_watch(build: Build, changed: dict[str, bool]) -> None:
    """Tells `kassay hunt` which optional passes changed the program, and spares it the rest of the compile."""
    if "watch" in build.kernel.alteration:
        build.keep("watched.json", json.dumps(changed))
        raise Failure("unsupported", "only its passes were wanted")


def keep_carried(build: Build, kernel: Json, args: list[Json], source: str, compiler: str = "") -> None:
    """Offers generated code as a suite of the next layer. An arg with `of` is that arg of the original suite."""
    build.keep("carried.json", json.dumps({"kernel": kernel, "args": args, "text": source, "compiler": compiler}))
