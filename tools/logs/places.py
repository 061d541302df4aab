"""The files that lines of a log name."""

import re
from collections.abc import Iterable

from tools.logs.failure import Place

_PLACE = re.compile(
    r"""(?<![\w./\\:@~+-])(?:file://|@(?![\w-]*/))?
    (?P<path>(?:[A-Z]:[/\\])?[\w./\\@~+-]*(?:(?<=\w)\.(?P<extension>[A-Za-z]\w{0,8})|Dockerfile|Makefile))
    (?![\w/\\-]|\.\w)
    (?:(?::[ ]line[ ]|:\[?|\(|\[|\#L?|"?,?[ ](?:on[ ])?line[ ]|[ ]@[ ])(?P<line>\d{1,7})(?!\d))?""",
    re.VERBOSE,
)
# Without a folder before it, only its extension tells a file from a host or an attribute.
_EXTENSION = re.compile(
    r"pyi?|[cm]?[jt]sx?|vue|go|rs|java|kts?|scala|groovy|gradle|clj|[ch](?:pp|xx)?|cc|cs|fs|rb|php"
    r"|p[lm]|hs|exs?|[eh]rl|swift|mm?|dart|lua|[Rr]|jl|tex|sh|sql|s?css|html|md|rst|txt|json|ya?ml"
    r"|toml|xml|cfg|ini|lock|proto|tf|cmake"
)
_SOMEONE_ELSES = re.compile(
    r"node_modules|(?:site|dist)-packages|/lib/python\d|/gems/|\.cargo/registry|/rustc/|/pkg/mod/"
    r"|^/usr/(?!src/)|/hostedtoolcache/|\bvendor/|^(?:internal/.*|vm|module|events|fs|net|timers)\.js$|^//"
)


def places_in(text: str) -> list[Place]:
    """The project's own files in a line: those of libraries and toolchains are left out."""
    return [
        (found["path"], int(found["line"]) if found["line"] else None)
        for found in _PLACE.finditer(text)
        if _is_file(found) and not _SOMEONE_ELSES.search(found["path"])
    ]


def distinct_places(texts: Iterable[str]) -> tuple[Place, ...]:
    places = dict.fromkeys(place for text in texts for place in places_in(text))
    numbered = {path for path, line in places if line}
    return tuple((path, line) for path, line in places if line or path not in numbered)


def _is_file(found: re.Match[str]) -> bool:
    in_folder = "/" in found["path"] or "\\" in found["path"]
    return in_folder or not found["extension"] or bool(_EXTENSION.fullmatch(found["extension"]))
