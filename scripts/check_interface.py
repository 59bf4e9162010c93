#!/usr/bin/env python3
"""Compares what the manual shows of the Rust API, the flags and the JSON keys with their snapshots in tests/interface.

A line that has gone breaks programs written against a release. A new line is a promise to keep: if it is meant,
record it with --update.
"""

import argparse
import difflib
import html
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# Between them these give every key a value.
SUMMARIES = {
    "run": [
        "run --balls 200 --time 4 --boundary wall --measure all --threads 2 --sectors 2 --checkpoint c",
        "run --balls 200 --time 20 --measure all --set species=[{},{}]",
        "run --balls 200 --time 1 --threads 2 --set engine.replay={step=1e-6}",
        "run --balls 200 --time 4 --obstacle EXAMPLES/meshes/cone.obj",
    ],
    "bodies": ["run EXAMPLES/cage.toml --time 4 --threads 2"],
    "contacts": ["contacts EXAMPLES/meshes/cone.obj EXAMPLES/meshes/peg.obj --budget 20"],
    "verify": ["verify --balls 200 --time 1", "verify EXAMPLES/cage.toml --time 1"],
    "phold": ["phold --processes 16 --time 10 --threads 2"],
}


def output(*command: str, folder: Path | str = ROOT) -> str:
    environment = os.environ | {"RUSTDOCFLAGS": "-D warnings -D missing_docs"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.stdout


def plain(markup: str) -> str:
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup.replace("<div", " <div"))).split())


def shown() -> set[str]:
    """The names in the manual's code and in the example programs, in lower case."""
    pages = [page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]]
    code = [span for page in pages for span in re.findall(r"```.*?```|`[^`]+`", page, re.DOTALL)]
    code += [program.read_text() for program in ROOT.glob("examples/*.rs")]
    return set(re.findall(r"\w+", " ".join(code).lower()))


def api() -> Iterator[str]:
    """The declarations that the manual shows. A scenario's keys and a summary's are shown without their types' names."""
    names = shown()
    for owner, part in declarations():
        declared = re.sub(r"#\[.*?\]|^impl(<.*?>)? ", "", part)
        name = re.findall(r"\b(?!(?:pub|fn|const|struct|enum|trait|type)\b)\w+", declared)[0].lower()
        is_key = not part.startswith(("impl", "pub", "fn", "#")) and not owner.startswith("warp")
        if name in names and (is_key or owner.split("::")[-1].lower() in names):
            yield f"{owner}: {part}"


def declarations() -> Iterator[tuple[str, str]]:
    """Every declaration on rustdoc's pages, less the traits that all types have."""
    output("cargo", "doc", "--release", "--no-deps", "--lib")
    pages = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "doc" / "warpball"
    for link in re.findall(r'<li><a href="([\w/]+\.\w+\.html)"', (pages / "all.html").read_text()):
        name = re.sub(r"\w+\.(\w+)\.html", r"\1", link).replace("/", "::")
        page = re.split(r'id="(?:synthetic|blanket)-implementations"', (pages / link).read_text())[0]
        declaration = re.findall(r'<pre class="rust item-decl">(.*?)</pre>', page, re.DOTALL)[0]
        yield name, plain(declaration).split("{")[0].strip()
        own, _, traits = page.partition('id="trait-implementations"')
        members = re.findall(r'<h[34] class="code-header">(.*?)</h[34]>', own, re.DOTALL)
        fields = re.findall(r'class="structfield section-header">.*?<code>(.*?)</code>', own, re.DOTALL)
        implemented = re.findall(r'<h3 class="code-header">(.*?)</h3>', traits, re.DOTALL)
        yield from ((name, plain(part)) for part in members + fields + implemented)


def flags(binary: str) -> Iterator[str]:
    commands = output(binary, "--help").split("Commands:")[1].split("Options:")[0]
    for command in re.findall(r"^  (?!help)(\w+)", commands, re.MULTILINE):
        yield command
        for entry in re.split(r"^ {2,6}(?=-\w,|--\w)", output(binary, command, "-h"), flags=re.MULTILINE)[1:]:
            yield from (
                f"{command} {flag}" for flag in re.findall(r"(?<![\w<])--?\w[\w-]*", re.split(r"\s\s", entry)[0])
            )
            for values in re.findall(r"\[possible values: (.*?)\]", entry, re.DOTALL):
                name = re.findall(r"--[\w-]+", entry)[0]
                yield from (f"{command} {name} {value.strip()}" for value in values.split(","))


def paths(prefix: str, value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{prefix}.{key}"
            # A scenario's keys are the fields of `Scenario`.
            yield from paths(f"{prefix}.{key}", None if key == "scenario" else inner)
    elif isinstance(value, list):
        for inner in value:
            yield from paths(f"{prefix}[]", inner)


def keys(binary: str) -> Iterator[str]:
    for name, lines in SUMMARIES.items():
        for line in lines:
            with tempfile.TemporaryDirectory() as folder:
                words = line.replace("EXAMPLES", str(ROOT / "examples")).split()
                yield from paths(name, json.loads(output(binary, *words, "--json", folder=folder)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", nargs="?", type=Path, default=ROOT / "target/release/warpball")
    parser.add_argument("--update", action="store_true", help="write the snapshots")
    arguments = parser.parse_args()
    binary = str(arguments.binary.resolve())
    differences: list[str] = []
    for name, found in {"api": api(), "flags": flags(binary), "json": keys(binary)}.items():
        snapshot, lines = ROOT / "tests" / "interface" / f"{name}.txt", sorted(set(found))
        if arguments.update:
            snapshot.write_text("\n".join(lines) + "\n")
        differences += difflib.unified_diff(snapshot.read_text().splitlines(), lines, name, "now", lineterm="", n=0)
    print("\n".join(differences) or "the interface matches its snapshots")
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
