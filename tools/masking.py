"""Hides tokens, keys and passwords in text, and leaves the code around them alone.

Every pattern starts at a word's edge or at a literal and cannot rescan what it has passed, so the
time is linear in the length of the text.
"""

import re

MASK = "[masked]"

_TOKEN_SHAPES = (
    r"gh[pousr]_[A-Za-z0-9]{20,}(?![\w-])",
    r"ghs_\w+_eyJ[\w.-]+",  # a GitHub App's installation token holds a JWT
    r"github_pat_\w{20,}",
    r"gl(?:pat|dt|rt|cbt|ptt|ft|oas|soat|agent)-[\w.-]{16,}",
    r"(?:xox[a-z]|xapp)-\d[\w-]{8,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"AIza[\w-]{30,}",
    r"(?:ya29\.|GOCSPX-|dckr_pat_|pypi-Ag|hv[sb]\.)[\w-]{20,}",
    r"sk-(?=[\w-]{0,40}[A-Z0-9])[\w-]{20,}",
    r"(?:[sr]k_(?:live|test)|whsec|npm|hf|shpat|dop_v1|rubygems)_[A-Za-z0-9]{20,}",
    r"SG\.[\w-]{16,}\.[\w-]{16,}",
    r"eyJ[\w-]{8,}+\.[\w-]{2,}+(?:\.[\w-]*)?",
)
# A diff's "-" may come right before a token, but a hyphen inside a word may not.
_TOKEN = re.compile(rf"(?<!\w)(?<![\w-]-)(?:{'|'.join(_TOKEN_SHAPES)})")

# In each of these, the secret is what follows the group `lead`.
_SECRET_BY_POSITION = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?P<lead>://[^\s/:@]*+:)(?![$%{<*\[])[^\s/\"']+(?=@)",
        r"(?P<lead>://)[\w-]{20,}+(?=@)",
        r"(?P<lead>hooks\.slack\.com/(?:services|workflows|triggers)/)[\w/]{16,}",
        r"(?P<lead>[?&](?:sig|signature|x-amz-signature|key)=)[\w%+/=-]{16,}",
        r"(?P<lead>authorization[\"'\]]{0,2} ?[:=,] ?[\"']?(?:bearer|basic|token) )[\w.~+/=-]{4,}",
        r"(?P<lead>authorization[\"']?: ?[\"']?|\bbearer )(?=[a-z_-]{0,40}\d)[\w.~+/=-]{16,}",
        r"(?P<lead> (?:-u|--user)[ =][\"']?[a-z][\w.@-]*+:)(?![$%{<*\[])[^\s\"']{6,}",
        r"(?P<lead>--(?:password|token|api-key) )(?=[a-z_-]{0,40}\d)[^\s\"']{6,}",
    )
)

_SECRET_WORD = (
    r"pass(?:word|wd|phrase)|(?<=_)pass|(?<=_)pwd|secret|token|credentials?"
    r"|(?:api|access|account|auth|private|secret|signing|encryption|master)[_-]?key(?:_base)?"
)
_ASSIGNMENT = re.compile(
    rf"""(?P<name>{_SECRET_WORD})
    (?P<sign>["'\]]{{0,2}}(?::\ ?(?:str|string|bytes|Final)\ ?=|[ \t]{{0,40}}(?:=>|:=|[:=]))
        [ \t]{{0,40}}+)
    (?:[br]?(?P<quote>["'`])(?P<quoted>(?:(?!(?P=quote))[^\\\n]|\\.){{1,200}}+(?=(?P=quote))
        |[^\s"']{{64,}})  # too long, or cut off before its closing quote
      |(?P<bare>[^\s"'`,;&()\[\]{{}}<>=:\\][^\s"'`,;&()\[\]{{}}<>\\]*+)(?P<next>[,;()\[<{{"']?))""",
    re.IGNORECASE | re.VERBOSE,
)
_PLACEHOLDER = re.compile(
    r"\$(?:[{(]|(?:\d|[a-z_]\w*+)(?![\w{$]))|%[\w(]|[<{]|\[(?:masked|secure)|[*x.]+$", re.IGNORECASE
)
_LINE_AND_COLUMN = re.compile(r"\d+:(?:\d+:?)?")
_VARIABLE_NAME = re.compile(r"[A-Z]+(?:_[A-Z]+)+")
_KEYWORD = re.compile(
    r"none|null|nil|true|false|yes|no|undefined|str|string|bytes|int|bool|boolean|any|read|write"
    r"|inherit|required|optional|await|new",
    re.IGNORECASE,
)
_EXPRESSION = re.compile(r"[@*!-]?[A-Za-z_]+\d{0,3}(?:(?:\??\.|::|->|_)[A-Za-z]+\d{0,3})+[:?!.]?")
_NAMES_A_SECRET = re.compile(rf"[A-Za-z_]{{0,40}}(?:{_SECRET_WORD})s?\d?", re.IGNORECASE)

_KEY_EDGE = re.compile(r"-----(BEGIN|END) [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----")
_KEY_ON_ONE_LINE = re.compile(
    r"(?P<lead>PRIVATE KEY-----)(?:\\[rn]| )*+[A-Za-z0-9+/]{16}[A-Za-z0-9+/=\\ ]*"
)
_KEY_BODY = re.compile(r"(?<=[\s\"'])[A-Za-z0-9+/]++=*+(?=(?:\\[rn])*+[\"',;+\\\s]*+$)")
_KEY_FILLER = re.compile(r"(?:^|\s)(?:Proc-Type|DEK-Info|Version|Comment): |^[+-]?\s*$")


def mask(text: str) -> str:
    """Return `text` with its secrets replaced, keeping its lines and their diff prefixes."""
    text = _TOKEN.sub(MASK, mask_private_keys(text))
    for pattern in _SECRET_BY_POSITION:
        text = pattern.sub(rf"\g<lead>{MASK}", text)
    return _ASSIGNMENT.sub(_mask_value, text)


def mask_private_keys(text: str) -> str:
    """Mask only private keys, the one secret that cannot be told from a line on its own."""
    if "PRIVATE KEY" not in text:
        return text
    lines = _KEY_ON_ONE_LINE.sub(rf"\g<lead>{MASK}", text).split("\n")
    # From both ends, because a hunk may hold just one of them.
    _mask_bodies(lines, "BEGIN", range(len(lines)))
    _mask_bodies(lines, "END", range(len(lines) - 1, -1, -1))
    return "\n".join(lines)


def _mask_bodies(lines: list[str], opener: str, order: range) -> None:
    inside = False
    for index in order:
        line = lines[index]
        if edge := _KEY_EDGE.search(line):
            inside = edge[1] == opener
        elif inside and not _KEY_FILLER.search(line):
            prefix = line[0] if line[0] in "+-" else ""
            text = " " + line.removeprefix(prefix)
            body = _KEY_BODY.search(text)
            if body and _is_key_body(body):
                lines[index] = prefix + text[1 : body.start()] + MASK + text[body.end() :]
            else:
                inside = False


def _is_key_body(body: re.Match[str]) -> bool:
    """A key's last line may be short, but so is the last word of the code that follows a key."""
    follows_words = any(map(str.isalpha, body.string[: body.start()]))
    return len(body[0]) >= 16 or body[0].endswith("=") or not follows_words


def _mask_value(match: re.Match[str]) -> str:
    group = "quoted" if match["quote"] else "bare"
    is_secret = _is_secret_string if match["quote"] else _is_secret_word
    if _PLACEHOLDER.match(match[group]) or not is_secret(match):
        return match[0]
    text = match.string
    return text[match.start() : match.start(group)] + MASK + text[match.end(group) : match.end()]


def _is_secret_string(match: re.Match[str]) -> bool:
    value = match["quoted"]
    if _VARIABLE_NAME.fullmatch(value) or value != value.strip():
        return False
    # Lexers and parsers have tokens too, and theirs are short.
    return match["name"].lower() != "token" or len(value) >= 6


def _is_secret_word(match: re.Match[str]) -> bool:
    """Tell an unquoted secret (`password=hunter2`) from code (`password=form.password`)."""
    name, value = match["name"], match["bare"]
    if match["next"] in ("(", "[", "<", "{") or len(value) < 4 or value[0] in "/~":
        return False
    if any(other.fullmatch(value) for other in (_KEYWORD, _NAMES_A_SECRET, _LINE_AND_COLUMN)):
        return False
    is_password = name.lower().startswith("p")
    is_setting = match["sign"] == "=" and match["next"] not in (",", ")")
    if _EXPRESSION.fullmatch(value):
        return is_setting and name.isupper() and "." not in value and not value.isupper()
    if value.isdigit():
        return is_password
    if value.strip("_.:").isalpha():
        ends_line = match.string[match.end() : match.end() + 1] in ("", "\r", "\n")
        is_yaml = ":" in match["sign"] and ends_line and not match["next"] and value.islower()
        return is_setting or (is_yaml and (is_password or name.isupper()))
    return True
