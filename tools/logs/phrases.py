"""Words that tell of trouble wherever they stand in a line. All are matched in lower case."""

from tools.logs.rule import CAUSE, ERROR, HINT, MENTION, MESSAGE, TALLY, VERDICT, Rule

# fmt: off
PHRASES = (
    Rule("timeout", VERDICT, (
        r"exceeded the maximum (?:execution )?time|execution took longer than|has timed out after",
        r"no output has been received|too long with no output|build timed out|test timed out after",
        r"timeout has been exceeded|timeout \(\d+ minutes\) reached",
    ), above=2),
    Rule("runner", VERDICT, (
        r"job failed \(system failure\)|job failed: failed to pull|exceeded the maximum log length",
        r"runner has received a shutdown signal|lost communication with the server",
        r"log length has exceeded the limit",
    )),
    Rule("memory", CAUSE + 0.3, (
        r"out of memory|outofmemory|oomkilled|oom-kill|cannot allocate memory|memoryerror",
        r"memory (?:size of \d+ bytes )?exhausted|memory allocation of \d+ bytes failed|bad_alloc",
        r"killed signal terminated|line \d+: +\d+ killed|gc overhead limit",
    )),
    Rule("runner", CAUSE + 0.3, (
        r"no space left on device|disk quota exceeded|toomanyrequests:|pull rate limit",
        r"preparation failed|failed to pull image|image pull failed|connect to the docker daemon",
    )),
    Rule("dependency", MESSAGE, (
        r"could not (?:resolve|find) (?:all |the )?(?:dependenc|artifact|files)",
        r"unresolved dependency|version solving failed|couldn't find (?:any versions|package)",
        r"there is no package called|cannot load such file|cannot find package",
        r"missing go\.sum entry|no required module provides|manifest (?:unknown|for \S+ not found)",
        r"lock ?file (?:\S+ )?needs to be updated|lock\S* (?:was last generated|are in sync)",
        r"requires (?:ruby version|php |a different python)|engine \"\w+\" is incompatible",
        r"could not transfer artifact|unable to resolve action|failed to resolve source metadata",
    )),
    Rule("lint", MESSAGE, (
        r"broken link|dead link|format(?:ting)? violations|not (?:properly |correctly )?formatted",
    )),
    Rule("test", MESSAGE, (
        r"coverage\b.{0,60}(?:not met|not meet|not reached|is below|is less than)",
    )),
    Rule("lint", TALLY, (r"`-d clippy::|deny\(clippy::",)),  # its errors look like the compiler's
    # Tests print these too, so they weigh less than a failed test does.
    Rule("runner", ERROR + 0.5, (
        r"could not resolve host|couldn't resolve host|temporary failure (?:in name|resolving)",
        r"connection (?:timed out|reset)|network is unreachable|tls handshake timeout|i/o timeout",
        r"econnreset|etimedout|eai_again|socket hang up|empty reply from server|early eof",
        r"rpc failed|remote end hung up|failed to (?:connect to|fetch http|download http)",
        r"rate limit exceeded|429:? too many requests|returned error: 5\d\d|bad gateway",
        r"ssl certificate problem|certificate verify failed|could not connect to \S+:\d",
        r"gateway time-?out|service (?:temporarily )?unavailable",
    )),
    Rule("unknown", MENTION, (
        r"error(?::|\]| in | while | occurr?ed)|errors in |exception(?::| in )|fatal: ",
        r"killed$|sig(?:kill|segv|abrt)",
    )),
)

# Whole words only, and not as part of a path or an option
FAILING = Rule("unknown", HINT + 0.5, (
    r"errors?|fail(?:ed|ures?)|fatal|exception|panic(?:ked)?|abort(?:ed|ing)?|crashed",
))
TROUBLE = Rule("unknown", HINT, (
    r"err|fail(?:s|ing)?|incorrect|wrong|violations?|must|never|problems?",
    r"exceeds|too (?:long|many)",
    r"cannot|can't|could(?: not|n't)|unable|(?:did|does|is|was)(?: not|n't)|no such|missing",
    r"not (?:found|available|supported|defined|allowed|installed|permitted)|invalid|illegal",
    r"unknown|undefined|unexpected|unrecognized",
    r"unsupported|expected|mismatch|conflicts?|broken|denied|refused|rejected|forbidden",
    r"unauthorized|timed out|disconnected|incompatible|outdated|out of date|differs?",
))
# fmt: on

# A line made of nothing but these words says that something failed, but not what.
GENERIC_WORDS = frozenset(
    """
    a aborted aborting above an and are at been build builds but by cargo caused check checks ci cmd
    code command commands compilation compile complete completed details detected did docker dotnet
    due during encountered end error errored errors exception execution exit exited exiting fail
    failed failing failure failures fatal file files finished following for found gradle had has
    have in info is job lint linting log logs m make maven min more ms non not npm occured occurred
    of on one or out output passed pipeline please previous problem problems process r rake result
    results return returned run running s script scripts seconds see some something stage status
    step stop stopped succeed successfully suite suites summary task tasks terminated test testing
    tests the there this to total unit unknown unsuccessful was went were with wrong yarn zero
    """.split()  # noqa: SIM905
)
