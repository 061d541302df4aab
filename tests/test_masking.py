import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tools.masking import MASK, mask

# Secrets are put together from parts, so that no scanner takes this file for a leak.
RANDOM = "Zq7" * 12
JWT = ".".join(["eyJ" + RANDOM, "eyJ" + RANDOM, RANDOM])
TOKENS = [
    JWT,
    "ghs" + "_123456_" + JWT,
    "AKIA" + "ZQ7Z" * 4,
    *(prefix + "_" + RANDOM for prefix in ("ghp", "ghs", "github_pat", "npm", "hf", "sk_live")),
    *(prefix + "-" + RANDOM for prefix in ("glpat", "xoxb-1", "xapp-1", "sk-proj", "AIza")),
]
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))


@pytest.mark.parametrize("token", TOKENS, ids=range(len(TOKENS)))
@pytest.mark.parametrize("text", ["{}", "-{}", "+{}", "is {} still valid?", 'login("{}")'])
def test_a_token_is_known_by_its_shape(token: str, text: str) -> None:
    assert mask(text.format(token)) == text.format(MASK)


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("postgres://app:{}@db.example.org/app", "p@ss-w0rd"),
        ("redis://:{}@cache:6379", "swordfish"),
        ("https://{}@example.org/cart.git", RANDOM),
        ("https://example.org/log?sig={}&se=1", RANDOM),
        ("https://example.org/hook?access_token={}&page=2", RANDOM),
        ("Authorization: Bearer {}", "abc.def"),
        ('"authorization": "Basic {}"', "YTpi" * 3),
        ("X-Api-Key: {}", RANDOM),
        ("curl -u deploy:{} example.org", "swordfish"),
        ("login --password {} --quiet", "hunter2"),
        ("why does password={} fail?", "swordfish"),
        ("export DB_PASSWORD={}", "correct_horse"),
        ("  POSTGRES_PASSWORD: {}", "swordfish"),
        ("aws_secret_access_key = {}", "wJalr/" + RANDOM),
        ("Server=db;Password={};Port=1", "hunter2!"),
        ('+SECRET_KEY = "{}"', "dev-only (not safe!)"),
        ('+SECRET_KEY = "{}"', "$ecret{" + RANDOM),
        ("-    api_key: str = '{}'", "abc123"),
        ('{{"client_secret": "{}", "id": 1}}', 'a\\"b'),
        ("'password' => '{}',", "swordfish"),
        ('token="{}', RANDOM * 9),
    ],
)
def test_a_secret_is_known_by_its_place(text: str, secret: str) -> None:
    assert mask(text.format(secret)) == text.format(MASK)


@pytest.mark.parametrize(
    "code",
    [
        "token = get_token()",
        "max_tokens = 30",
        "self.tokens = REQUESTS_PER_MINUTE",
        "commit 3f2a9c81d07e4b6a5c9d8e7f6a5b4c3d2e1f0a9b",
        "secret=endpoint.secret",
        "sign(body, secret=key, token=token)",
        "self.password = password",
        "token = tokens[0]",
        "token := os.Getenv(name)",
        'password = os.environ["DB_PASSWORD"]',
        "def login(password: str, token: Token | None = None):",
        "    password: SecretStr",
        'if token == "(" or password != other:',
        'password = input("Password: ")',
        'print("token: " + token + " was refused")',
        'ENV_TOKEN = "GITHUB_TOKEN"',
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "id-token: write",
        "persist-credentials: false",
        'headers = {"Authorization": f"Bearer {token}"}',
        "https://user:${PASSWORD}@example.org and https://example.org:8080/a@b",
        "SyntaxError: Unexpected token: identifier",
        "Invalid password: too short",
        "FAILED tests/test_auth.py::test_token::test_expiry",
        "src/auth/token:12:5: error",
        "pip install flask-sk-learn-integration-helpers",
        f'if line.startswith("{BEGIN}"):\n    return True',
    ],
)
def test_ordinary_code_is_left_alone(code: str) -> None:
    assert mask(code) == code


@pytest.mark.parametrize("frame", ["{}", "+{}", "-{}", " {}", '+    "{}\\n"', "12:00:01 {}"])
@pytest.mark.parametrize(("start", "stop"), [(0, 5), (0, 3), (2, 5)], ids=["all", "top", "bottom"])
def test_a_private_key_loses_its_body_line_by_line(frame: str, start: int, stop: int) -> None:
    def framed(lines: list[str]) -> str:
        return "\n".join(["x = 1", *map(frame.format, lines[start:stop]), "y = 2"])

    key = [BEGIN, RANDOM + "/+" + RANDOM, "+" + RANDOM * 2, "Zq7=", END]
    masked = mask(framed(key))

    assert "Zq7" not in masked
    assert masked.replace("+" + MASK, MASK) == framed([BEGIN, MASK, MASK, MASK, END]).replace(
        "+" + MASK, MASK
    )


def test_a_private_key_on_one_line_is_masked() -> None:
    assert mask(f'"{BEGIN}\\n{RANDOM}\\n{RANDOM}\\n{END}"') == f'"{BEGIN}{MASK}{END}"'


PIECES = [*TOKENS[:4], BEGIN, END, RANDOM, "password", "token", "://", "Bearer ", *"=:@\"' \\"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(
        st.tuples(st.sampled_from("+- "), st.lists(st.sampled_from(PIECES), max_size=6)),
        max_size=6,
    )
)
def test_a_diff_keeps_its_lines_and_their_prefixes(lines: list[tuple[str, list[str]]]) -> None:
    diff = "\n".join(prefix + "".join(pieces) for prefix, pieces in lines)

    assert [line[:1] for line in mask(diff).split("\n")] == [line[:1] for line in diff.split("\n")]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text(), st.sampled_from(TOKENS), st.text())
def test_no_surroundings_save_a_token(before: str, token: str, after: str) -> None:
    assert token not in mask(f"{before} {token} {after}")
