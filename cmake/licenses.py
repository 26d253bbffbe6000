"""licenses.py FOLDER FILE...: gathers into FOLDER the licences of the conda or Debian packages that own the files."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Package:
    name: str
    description: str
    license_files: list[Path]


def conda_package(file: Path) -> Package | None:
    for prefix in file.parents:
        for record_file in prefix.glob("conda-meta/*.json"):
            record = json.loads(record_file.read_text())
            if str(file.relative_to(prefix)) in record["files"]:
                texts = list(Path(record["extracted_package_dir"], "info/licenses").rglob("*"))
                # What conda records for PCRE2 only points to such a file.
                texts += prefix.glob(f"share/doc/{record['name']}/LICEN[CS]E*")
                description = f"{record['version']}, {record['license']}"
                return Package(record["name"], description, [text for text in texts if text.is_file()])
    return None


def debian_packages(files: list[Path]) -> dict[Path, Package]:
    if not shutil.which("dpkg-query"):
        return {}
    # dpkg knows some files under /lib, which is a link to /usr/lib. It is slow to start, so it is asked once.
    names = [name for file in files for name in (str(file), str(file).removeprefix("/usr"))]
    found = subprocess.run(["dpkg-query", "--search", *names], capture_output=True, text=True)
    packages = {}
    for line in found.stdout.splitlines():
        name, file = line.partition(":")[0], Path(line.partition(": ")[2])
        texts = list(Path("/usr/share/doc", name).glob("copyright"))
        packages[file.resolve()] = Package(name, "from the build machine", texts)
    return packages


def main() -> None:
    folder, *files = (Path(argument).resolve() for argument in sys.argv[1:])
    folder.mkdir(parents=True, exist_ok=True)
    debian = debian_packages(files)
    lines = set()
    for file in files:
        package = conda_package(file) or debian.get(file) or Package(file.name, "licence unknown", [])
        lines.add(f"{package.name}: {package.description}\n")
        for text in package.license_files:
            shutil.copyfile(text, folder / f"{package.name}.{text.name}")
    (folder / "PACKAGES.txt").write_text("".join(sorted(lines)))


if __name__ == "__main__":
    main()
