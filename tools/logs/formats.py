"""How tools begin the lines that report a failure.

Each pattern is matched at the start of a line, after its indentation and any tag like `[ERROR]`.
The first rule that matches wins. Patterns hold no capturing groups.
"""

from tools.logs.rule import (
    CAUSE,
    ERROR,
    FAILED_TEST,
    FIRM,
    HARMLESS,
    HINT,
    MENTION,
    MESSAGE,
    RELAY,
    TALLY,
    WARNING,
    Rule,
)

_FILE = r"(?:[A-Z]:)?[^\s:(]++"
# a.c:1, a.c:1:2, a.cs(1,2) or A.hs:(1,2)-(3,4)
_AT = rf"{_FILE}(?::\d++(?:[:.]\d++)?(?:-\d+)?|:?\(\d[\d,]*+\)(?:-\([\d,]++\))?)"
_EXCEPTION = r"[\w.:$\\]*(?:Error|Exception|Failure)"

# fmt: off
# Wrappers that only pass on the news that something inside them failed
RELAYS = Rule("unknown", RELAY, (
    r".*\" (?:failed and )?exited with \d|The command .* (?:failed|returned)",  # Travis
    r"(?i:usage)(?: of \S+)?: ?(?:\S|$)|Synopsis:",  # follows a complaint about the arguments
    r"Done\. Your build|Your build has been|Retrying, \d|The operation was canceled",
    r"ERROR: Job failed: (?:exit|command terminated)|ERROR: No files to upload",  # GitLab
    r"(?:Error: )?The process '.*' failed with exit code",  # GitHub Actions
    r"(?:ERROR: )?(?:failed to (?:solve|build): )*(?:process|executor failed running) [\"\[]",
    r"\S*make(?:\[\d+\])?: \*\*\* (?:\[|Waiting)|\S+ recipe for target|ninja: build stopped",
    r"cc1\w*: \w+ warnings being treated as errors",
    r"FAILED: \S*[./]\S|(?:collect2|clang)\S*: error: (?:ld|linker)",  # ninja, linkers
    r"(?:error:? |Error: |ELIFECYCLE\s+)?[Cc]ommand (?:failed|exited)|info Visit",  # yarn, pnpm
    r"(?:code|errno) (?:ELIFECYCLE|\d)|\S+@\S+ [\w:-]+: `|Failed at the |Lifecycle script",
    r"This is (?:probably|most)|A complete log|\S+-debug(?:-\d)?\.log",  # npm
    r"(?:path|command|cwd|workspace|location) \S|error: (?:script|[Rr]ecipe) .* (?:exit|fail)",
    r"error: (?:aborting due|test (?:run )?failed|build failed|\d+ targets? failed)",  # Cargo
    r"For more information|Some errors have|To learn more|process didn't exit(?!.*signal)",
    r"To see the full|Re-run Maven|After correcting|(?:-> )?\[Help|mvn <|Please refer to",
    r"Failed to execute goal .*(?:test failures|Compilation failure)|Total time",  # Maven
    r"FAILURE: Build|\* (?:What went wrong|Try|Get more)|> (?:Run with|There were failing)",
    r"\(.*\) (?:Compilation failed|sbt\.TestsFailed)",  # sbt
    r"ERROR: InvocationError|ERROR: +\S+: commands failed|\S+: (?:FAIL code|exit) \d",  # tox
    r"(?:subprocess\.)?CalledProcessError|error: subprocess-exited|Traceback \(most",
    r"=+ short test summary|!!+ Interrupted",  # pytest
    r"FAIL\s+\S+\s+(?:[\d.]+s|\[\w+ failed\])$",  # Go
    r"(?:rake|rails) aborted!|Tasks: TOP|\(See full trace|Execution halted|Aborted due to",
))

WARNINGS = Rule("unknown", WARNING, (
    r"\[?(?:WARN(?:ING)?|[Ww]arn(?:ing)?)[:\] ](?!\s*(?:Code style|DATA RACE|:: \S+ not found))",
    rf"{_AT}:? (?:[Ww]arning|WARNING)\b(?!.*-Werror)|\d+:\d+(?:-\d+:\d+)? +(?:warning|⚠) ",
))
# In a step that prints one of these, a warning is an error.
FATAL_WARNINGS = Rule("lint", TALLY, (
    r".*(?:warnings treated as errors|due to warnings|warnings found and -Werror)",
    r"ESLint found too many warnings|.*No warnings can be incurred|[1-9]\d* hints?$",
    r"⚠ \d+ warnings?$|.*You have \d+ Checkstyle violation|Aborted with \d+ warnings in strict",
))
PROMOTED_WARNINGS = Rule("lint", MESSAGE, below=1, place_above=True)

_NOT_A_CAUSE = (
    Rule("unknown", HARMLESS, (
        r"[✓✔√✅]|\[\+\] |ok\b|PASS|\[ *(?:OK|RUN|PASS(?:ED)?) *\]|--- (?:PASS|SKIP)",
        r"=== [A-Z]+ +Test",
        r"X(?:FAIL|PASS)|SKIP|not ok .*# (?:TODO|SKIP)|Notice:|NOTICE",
        r".*\bXFAIL\b|\S.* \.{3,} ?(?:SUCCESS|SKIPPED)\b",
        r"(?:.{0,40}\d\w* +)?\[?(?:DEBUG|TRACE)\b",
        r"\$ |\++ +\S|\[command\]|\[Pipeline\]",  # echoed commands
        r"##\[(?!error)|travis_(?:time|fold):|section_(?:start|end):",
        r"npm WARN|npm warn|DEPRECAT|hint: |(?:= )?(?:help|note): (?:[Rr]un|for )",
        r"(?:\[ *\d+ of \d+\] )?Compiling |Pulling |(?:Using|Collecting) \S+ ?[(\d]",
        r"(?:Checking|Download(?:ing|ed)|Installing|Fetching|Unpacking) \S+ v?[\d(]",
        r"checking .*\.\.\. |-- (?:Performing Test|Looking for|Check|Could NOT find)",  # probes
        r"(?:copying|creating|adding|inflating|extracting|Removing|Setting up):? ",
        r"(?:real|user|sys)\s+\d+m|make(?:\[\d+\])?: (?:Entering|Leaving)|.*\(ignored\)$",
    )),
    FATAL_WARNINGS,
    WARNINGS,
    Rule("unknown", WARNING, (rf"W: |{_AT}:? (?:note|\w+Warning)\b",)),
    RELAYS,
    Rule("test", TALLY, (
        r"(?:=+ )?(?:\d+ \w+, )*[1-9]\d* (?:failed|failing|failures?)\b|test result: FAILED",
        r"(?:Tests?(?: Suites| Files| run)?:?|Summary|Executed|Ran|Failed!) (?!.*FAILURE!).*"
        r"(?:\b[1-9]\d* (?i:fail)|(?:Failures|Errors|Failed): +[1-9])",
        r"FAILED \((?:failures|errors)=|# fail +[1-9]|\d+% tests passed, [1-9]",
        r"# Looks like you failed|Dubious, test returned|There (?:was|were) \d+ (?:failure|error)",
    )),
    Rule("compile", TALLY, (r"error: could not compile .* due to|\d+ errors? generated",)),
    Rule("unknown", TALLY, (
        r"Found [1-9]\d* errors?|[✖✗] \d+ problems?|\S+ errors? found$|error: [Cc]ould not compile",
    )),
)

_TESTS = (
    # Summaries that give a test with its message
    Rule("test", FAILED_TEST + 0.5, (
        r"FAILED \S+(?:::|\.py\b)",  # pytest
        r"(?:Run \d: )?[A-Z]\w*+[.>]\w++\S*(?::\d+\S* (?:»|[Ee]xpect)| » )",  # Surefire
        r"\w++\([\w.]+Test\w*\): ",
    )),
    # Headings of reports
    Rule("test", FAILED_TEST, (r"--- FAIL: ",), below=3, place_above=True),  # Go
    Rule("test", FAILED_TEST, (
        r"\[(?:FAIL|FAILED|Fail)\] \S|• (?:Failure|\[FAILED)",  # Ginkgo
        r"---- .+ stdout ----",  # Rust
        r"● (?!Console|Validation Warning|Deprecation|\S+\.service)|FAIL +\S+ > ",  # Jest, Vitest
        r"\d+\) \[[\w -]+\] ›|\S+ [\d.]+ \(.*\) (?!.*Executed).* FAILED$",  # Playwright, Karma
        r"not ok\b|# +Failed test(?: ['(\d]|$| at)",  # TAP, Perl
        r"(?:FAIL|ERROR): (?:\w+ \([\w.]+\)|test|[\w.]+\.test)",  # unittest, nose
        r"\d+\) (?:test |doctest |\S+::\w)|[\w:]+#test.*:$",  # ExUnit, PHPUnit, Minitest
        r"(?:── )?(?:\d+\. )?(?:Failure|Error)(?:: .*\(@| \(.*\.[Rr]:)",  # testthat
        r".*<<< (?:FAILURE|ERROR)!$|\S.* > .* FAILED$|.*\*\*\* FAILED \*\*\*",  # JUnit, ScalaTest
        r"Test \S+ failed: |==> X |(?:FAIL|ERROR) in \(",  # sbt, MUnit, Clojure
        r".* \[FAIL\]$|(?:Failed|X) +\S+.* \[[<\d ]+m?s\]$|\d+\) (?:Failed|Error) : ",  # .NET
        r"\[-\] \S|\d\d:\d\d \+\d+.* \[E\]$",  # Pester, Dart
        rf"{_AT}: (?:Failure$|FAILED:|(?:fatal )?error: (?:-\[|in \"|\S+ : ))",  # C++, XCTest
        r"\S+ failed on line \d|.*\.\.\.\*failed\*",  # Common Test, EUnit
        r"(?:Failure|Error) (?:→|->) |\[ +(?:ERROR|FAILED) +\] \S+ @|Test Failed at ",  # Lua, Julia
        r"(?:Failure|Error): test.*\(\S+\)|(?:FAIL|ERROR)\[\"test",  # test-unit, Minitest
        r"(?:[\w:]+#test.*|test\w*\([\w:]+\)) \[\S+:\d+\]|An error occurred while loading \S+\.$",
        r"\*\*\* Failed! |### (?:Failure|Error) in: |%%% \S+ ==> .*FAILED",  # QuickCheck, HUnit
        r"Failed example:$|✘ Test .* recorded an issue",  # doctest, Swift Testing
    ), below=3),
    # Lines of progress and of lists, with a name only
    Rule("test", CAUSE, (
        r"rspec \S+ # |cucumber \S+:\d|test .* \.\.\. FAILED|\[ +FAILED +\] \w+[./]",
        r"FAIL(?:ED)?:? +[^\s(]|(?:TRY \d )?(?:TIMEOUT|SIG\w+) \[|//\S+ +FAILED in",
        r"\d+ - \S+ \((?:Failed|SEGFAULT|Timeout|\w+ aborted)\)|\d+/\d+ Test +#\d+: .*\*\*\*",
        r"Test [Cc]ase '.*' failed|\S+::\S+ (?:FAILED|ERROR)\b|\[gw\d+\] .*(?:FAILED|ERROR) ",
        r"(?:bin/)?rails test \S+:\d|\S+ +\(Wstat: [1-9]|Bailout called|Test \S+ FAILED$",
        r"\d+/\d+ \S.* (?:FAIL|TIMEOUT) +[\d.]+ ?s|✗ \w+, (?:XCT|failed|\(\()",  # Meson, xcpretty
    )),
    Rule("test", FIRM + 0.2, (
        r"_++ (?:ERROR |\[doctest\] |[\w.]*[Tt]est).* _+$|ERROR \S+\.py(?:$|::| - )",  # pytest
    ), alone=True),
    Rule("test", MESSAGE + 0.3, (
        r"\d+\) \S",  # Mocha, RSpec, Jasmine
        r"(?:Failed tests|Tests in error|Failing tests|Testing failed|Test Summary Report):?$",
    ), below=3, place_above=True),
)

_LINTERS = (
    Rule("lint", CAUSE, (
        r"\d+:\d+ +(?:error|✖) |\d+ \| ERROR +\|",  # ESLint, stylelint, phpcs
    ), place_above=True),
    Rule("lint", CAUSE, (
        rf"{_AT}:? (?:\(?[A-Z]{{1,4}}\d{{3,4}}\b|[CWEF]: |\[(?:error|[EWCRF]\d+))",  # coded rules
        r"\S+\.go:\d+(?::\d+)?: .* \([a-z]+\)$",  # golangci-lint
        r"ERROR: \S+(?::\d+:\d+ - |\[\d+, \d+\])|\S+:\d+: .* \[[A-Z]\w+\]$",  # TSLint, Checkstyle
        r"[Ww]ould reformat|(?:ERROR: )?\S+ Imports are incorrectly",
        r"\S+:\d+: \w+ ==> ",  # codespell
        r"\[✖\] \S|(?:\d+\. )?(?:\[L\d+\] )?\[?[45]\d\d\]? +https?://",  # link checkers
        r"\* +(?:External link|[Ii]nternally linking) ",
        r"\(.*line +\d+\) broken |https?://\S+ \| Failed",
        r"\S+: (?:line \d+, col \d+,|\d+: MD\d+) |\S+:\d+(?::\d+)? (?:\[[EW]\] |lint/)",
        r"[CRWEF]: *\d+, *\d+: |>> Issue: \[|\S+:\d+: (?:trailing whitespace|new blank line)",
        r"\d+\) \S+\.php\b|ERROR: \w+ - \S+\.php:\d|error • ",  # PHP CS Fixer, Psalm, Dart
        r"\S+\.hs:[\d:(),-]+ Suggestion: |\S+\.lua:\d+:\d+: ",  # HLint, Luacheck
    )),
    Rule("lint", CAUSE, (
        r"[A-Z]{1,4}\d{3,4} (?:\[\*\] )?[A-Z`]|In \S+\.(?:ba)?sh line \d+:$",  # Ruff, ShellCheck
        r"Diff in \S+",  # rustfmt
        r"┃ \[[CDFRW]\] |Line +\S+\.php$",  # Credo, PHPStan
    ), below=3),
    Rule("lint", CAUSE, (r"(?:\[warn\] )?Code style issues",), above=3),  # Prettier
    Rule("lint", MESSAGE, (r"\^-*\^? SC\d+",)),  # ShellCheck
    Rule("lint", MESSAGE, (r"\S.*\.{5}Failed$",), below=3),  # pre-commit
)

_DEPENDENCIES = (
    Rule("dependency", CAUSE, (
        r"(?:E +)?(?:ModuleNotFoundError|ImportError: No module)",
    ), place_above=True),
    Rule("dependency", CAUSE, (
        r"(?:ERROR: )?(?:Could not find a version|No matching distribution|Failed building wheel)",
        r"(?:Error: )?Cannot find module '[^./]|notarget |404 +Not Found|ERR_PNPM_(?!RECURSIVE)",
        r"ERESOLVE |sha\d+-\S+ integrity checksum failed",
        r"E: (?:Unable to locate|Package|Unmet|Version)|.*: error NU\d+|Can't locate \S+ in @INC",
        r"Packages? required but not available|ERROR: dependenc(?:y|ies) .* not available",
        r"Your (?:Ruby version is|bundle is locked)|You are trying to install in deployment mode",
        r"! (?:Installing \S+ failed|Couldn't find module)|No package '\S+' found",  # cpanm
        r"go: \S+@\S+: |package \S+: unrecognized import|404 +'\S+' is not in|➤ YN00(?:28|35|82)",
        r"Command \"python setup\.py egg_info\" failed|\S*(?:DistributionNotFound|VersionConflict)",
        r"Error: No available formula|:: \S+ not found|ERROR: \S* ?InterpreterNotFound",
    )),
    Rule("dependency", CAUSE, (
        r"(?:PackagesNotFound|Unsatisfiable|Solver\w+)Error|ResolvePackageNotFound",  # conda
        r"ERROR: Cannot install|× No solution found",  # pip, uv
        r"Your requirements could not be resolved",  # Composer
        r"Bundler could not find|Could not find (?:gem|\S+ in )|An error occurred while installing",
        r"error: (?:failed to (?:select a version|load source|get `)|no matching package)",  # Cargo
        r"error\[(?:vulnerability|unsound|yanked|banned)|Crate: +\S+$|# npm audit report",
        r"The following packages have unmet|cabal: Could not resolve|Could NOT find",
        r"cabal: Encountered missing|.*While constructing the build plan",  # Cabal, Stack
        r"ERROR: (?:unsatisfiable constraints|unable to select packages)",  # apk
        r"\[!\] (?:CocoaPods could not|Unable to (?:find a spec|satisfy))|Gem::\S*Error: ",
    ), below=3),
)

_COMPILERS = (
    Rule("compile", CAUSE, (
        rf"{_AT}:? error:(?: \[\S+\])?$",  # GHC
        r"error\[E\d+\]|error: linking with",  # Rust
        r"-- \[E\d+\] .*Error|-- [A-Z ]+ -{5}|== Compilation error",  # Scala, Elm, Elixir
        r"! (?:(?:\w+TeX|Package \S+|Class \S+) [Ee]rror|Undefined control|Missing|Emergency)",
        r"! (?:I can't|Too many|Extra|Font|Misplaced|Illegal|Paragraph ended|File ended|TeX cap)",
        r"\S+\.(?:tex|sty|cls):\d+: |Syntax error (?:compiling|macroexpanding|reading)",
        r"CMake Error|Undefined symbols|ERROR in \S|File \".*\", line \d+, characters",
    ), below=2),
    Rule("compile", CAUSE, (
        rf"(?:❌ +)?{_AT} ?[:-] ?(?:fatal |Fatal |syntax )?[Ee]rror\b",
        r"\S+ ?: (?:fatal )?error [A-Z]+\d+|error TS\d+|Type error: ",  # MSBuild, TypeScript
        r"\S+\.(?:java|kt|scala):\[\d+,\d+\] |e: \S+\.kts?:",
        r"(?!\S*_test\.go:\d+: )\S+\.go:\d+(?::\d+: |: (?:undefined|cannot|imported))",
        rf"(?:\[x\]|❌) +{_AT}: |Module not found: ",
        r"ld: (?:library|framework|symbol\S*) .*not found",
        r"\S+\.erl:\d+:|\S+\.scala:\d+:\d+: ",
        r"\*\* \((?:Compile|Syntax|TokenMissing)Error\)|(?:PHP )?Parse error:",
        r".*: (?:undefined reference to|multiple definition of)|\S*\bld(?:\.\w+)?: (?:cannot|err)",
    )),
    Rule("compile", ERROR + 0.5, (r"\S+\.l?hs:[\d:(),-]+:$",), below=2),  # GHC before version 8
    Rule("compile", MESSAGE, (r"(?:E +)?(?:Syntax|Indentation|Tab)Error\b",), place_above=True),
)

_MESSAGES = (
    Rule("test", FIRM, (r"E   +\S",), place_above=True),  # pytest
    Rule("test", MESSAGE, (
        r"(?:[\w.]+\.)?(?:Assertion(?:Failed)?Error|ComparisonFailure)\b|Failure/Error:",
        r"assertion (?:`.*` )?failed|Assertion .*failed|Failed asserting|Assert\.\w+\(\) Failure",
        r"expect\(|(?:Expected(?: \w+)?|Received|Actual|But was|[Gg]ot):",
        r"[Ee]xpected:? .* (?:but|to) ",
        rf"\S+\.\w+:\d+: {_EXCEPTION}$|>   +\S",  # pytest's place and source line
        r"Error Trace:|\S+: \S+:\d+: .*Assertion .* failed",  # testify, C
    )),
    Rule("unknown", MESSAGE, (
        r"thread '.*' (?:\(\d+\) )?panicked at|panic: |fatal error: ",
        r"==\d+== ?ERROR: |WARNING: DATA RACE",  # sanitizers
        r"Error in .* :|Running (?:the tests|examples) in .* failed",  # R
        r"Warning, treated as error",  # Sphinx
        r"(?:\* checking .* \.\.\.|[❯>] checking .* \.\.\.) (?:\[\S+\] )?(?:ERROR|WARNING)$",
        r"Quitting from |Error: processing vignette|ERROR: \w+ (?:\w+ )?failed for package",  # R
        r"\[[\w\\]*Exception\]$|In \S+\.php line \d+:$",  # Symfony's console
        r"# +A fatal error has been|Fatal Python error|==\d+== Invalid (?:read|write|free)",
        r"Error detected while processing|\S+\.xml:\d+: [A-Z]",  # Vim, Ant
    ), below=2),
    Rule("unknown", MESSAGE, (
        r"Execution failed for task|The following build commands failed",  # Gradle, Xcode
    ), below=2, heading=True),
    Rule("unknown", MENTION, (r"(?:> Task |:)\S+ FAILED",)),
    Rule("unknown", MESSAGE, (
        r"Exception in thread|Unhandled [Ee]xception|Uncaught |(?:PHP )?Fatal error",
        r"\*\* \([\w.]+\)|\S+:\d+:in .*\(\S+\)$",  # Elixir, Ruby
        r"\S+:\d+: \[BUG\]|\S+ runtime error: |\w+ Exception: ",
        r"\S+: (?:line )?\d+: .*(?:unbound variable|[Ss]yntax error|[Bb]ad substitution)",  # shells
        r"xcodebuild: error|\(node:\d+\) Unhandled|Vim(?:\(\w+\))?:E\d+",
        r"(?:COPY|ADD) failed: |ERROR: failed to (?:solve|build)|denied: |unauthorized: ",  # Docker
        r"CONFLICT \(|! \[(?:remote )?rejected\]",  # Git
        r"(?:fatal|FATAL|configure: error)\b|error(?:\[\w+\])?: |(?:docker: )?Error response from",
        rf"Failed to execute goal|{_AT}:? (?:ERROR|FAIL)",
    )),
    Rule("unknown", ERROR, (r"Caused by:$",), below=1),
    Rule("unknown", ERROR, (r"At \S+:\d+ char:\d",), above=1),  # PowerShell
    Rule("unknown", ERROR, (r"diff --git |--- \S+\s+\(original\)",), below=3),  # stale files
    Rule("unknown", ERROR + 0.5, (r"[✗✕×✘✖⨯❌] *\S|\[!\] |- ERROR +\| ",)),
    Rule("unknown", ERROR, (
        rf"(?:Caused by: )?{_EXCEPTION}(?: \[\w+\])?(?::|$)",
    ), place_above=True),
    Rule("unknown", ERROR, (
        r"(?:\S+: )?(?:ERROR|[Ee]rror|ERRO|CRITICAL)(?:[:!\[]| +[^\s=])|E: |Caused by: |Reason: ",
        r"\S*make(?:\[\d+\])?: \*\*\* |.*(?:Segmentation fault|core dumped)",
        r".*(?:command not found|: not found|No such file or directory|Permission denied)",
        r"(?:\S+: )?(?i:(?:illegal|invalid|unknown|unrecognized) (?:option|switch|flag|argument))",
        r".* at \S+ line \d+\.$|\S*lua(?:jit)?[\d.]*: \S+:\d",  # Perl, Lua
        r"[^\s:]+\.[a-z]+:\d+:\d+: \S",  # any other tool that points at a column
        r".*(?:[ \[:](?:FAIL|FAILED|FAILURE)\b|[ .]ERROR$|\[[\w ]*failed\]$)",  # a table of results
        r"(?:curl: \(\d+\)|gzip: stdin:|tar: (?:This|Error|Child)) |gpg: .*(?:failed|no valid)",
        r".*(?:\blevel=(?:error|fatal)|ERROR \d{3}: )|gyp ERR! stack \w*Error|KO \S|x \w+ \w",
        r"(?:Failed|Unable) to \w|===> .*(?:[Ff]ailed|[Ee]rror)|(?:modified|deleted): +\S+$",
    )),
    Rule("unknown", HINT + 0.5, (r"[^\s:]+\.[a-z]+:\d+:(?!in |\d| in ) ?\S",)),  # or at a line
)
# fmt: on

FORMATS = (*_NOT_A_CAUSE, *_TESTS, *_LINTERS, *_DEPENDENCIES, *_COMPILERS, *_MESSAGES)
