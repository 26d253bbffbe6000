"""Usage: DESCRIPTION.json PROGRAM.json. The program is null if it should compute a reference that torch cannot."""

import dataclasses
import json
import sys
from pathlib import Path

from .description import Description
from .program import write_program
from .reference import Untranslatable


def main(description_file: str, program_file: str) -> None:
    description = Description.parse(json.loads(Path(description_file).read_bytes()))
    try:
        program = dataclasses.asdict(write_program(description))
    except Untranslatable:
        program = None
    except ModuleNotFoundError as error:
        sys.exit(f"this toolchain cannot write repros: {error}")
    except SyntaxError as error:
        sys.exit(f"{error.filename}:{error.lineno}: {error.msg}")
    Path(program_file).write_text(json.dumps(program), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
