"""Divides a log into the steps of its job, and tells which of them failed."""

import re
from dataclasses import dataclass, field
from functools import cache, cached_property

from tools.logs.cleaning import Line
from tools.logs.formats import FATAL_WARNINGS, PROMOTED_WARNINGS, WARNINGS
from tools.logs.matching import classify
from tools.logs.rule import Rule

_ACTIONS_STEP = "##[group]Run "
_COMMAND = re.compile(r"\$ |\[Pipeline\] (?:sh|bat|powershell)$|Executing \"step_script\"")
_ECHOED_SETTINGS = re.compile(r"shell: |with:$|env:$")
_CLEAN_UP = re.compile(
    r"Post job cleanup|Cleaning up orphan processes|Stop and remove container"  # GitHub Actions
    r"|Running after[_ ]script|Uploading artifacts for failed job|Saving cache for failed job"
    r"|Cleaning up (?:project directory|file based variables)"  # GitLab
    r"|~~~ (?:Running \w+ (?:post-command|pre-exit) hook|Uploading artifacts)"  # Buildkite
    r"|\[Pipeline\] (?:End of Pipeline|\{ \(Declarative: Post Actions\))"  # Jenkins
)
_STEP_PASSED = re.compile(r".*\" exited with 0\.$")
_STEP_FAILED = re.compile(
    r"##\[error\](?:Process completed with exit code|The operation was canceled)"
    r"|.*\" (?:failed and )?exited with [1-9]|The command .* failed \d times\.$"
    r"|(?:🚨 )?Error: The command exited with status|Exited with code (?:exit status )?[1-9]"
    r"|Build step '.*' marked build as failure"
)
_QUOTED_COMMAND = re.compile(r"The command \"(?:eval )?([^\"]{0,20})")
_JOB_FAILED = re.compile(
    r"ERROR: Job failed|ERROR: script returned exit code|Finished: (?:FAILURE|ABORTED)"
    r"|Done\. Your build exited with [1-9]|No output has been received in the last"
    r"|The job exceeded the maximum"
)
_JOB_PASSED = re.compile(r"Job succeeded$|Done\. Your build exited with 0|Finished: SUCCESS")


@dataclass(eq=False)
class Step:
    lines: list[Line] = field(default_factory=list)
    failed: bool = False

    @cached_property
    def rules(self) -> list[Rule | None]:
        """The rule of each line."""
        rules = list(map(cache(classify), (line.text for line in self.lines)))
        if FATAL_WARNINGS in rules:
            return [PROMOTED_WARNINGS if rule is WARNINGS else rule for rule in rules]
        return rules


def split_steps(lines: list[Line]) -> list[Step]:
    """Return the steps, without echoed scripts and clean-up. A job that passed has none."""
    on_actions = any(line.text.startswith(_ACTIONS_STEP) for line in lines)
    steps = [Step()]
    cleaning_up = False
    for line in lines:
        text, step = line.text, steps[-1]
        if _JOB_PASSED.match(text) and line in lines[-3:]:
            return []
        if _JOB_FAILED.match(text):
            _blame_last_step(steps, line)
        elif _CLEAN_UP.match(text):
            cleaning_up = True
        elif text.startswith(_ACTIONS_STEP):
            cleaning_up = False
            steps.append(Step())
        elif cleaning_up and not text.startswith("##[error]"):
            continue
        elif not on_actions and _COMMAND.match(text):
            steps.append(Step([line]))
        elif text == "##[endgroup]":
            if not step.failed and any(_ECHOED_SETTINGS.match(t) for _, t in step.lines[-200:]):
                step.lines.clear()
        elif _STEP_PASSED.match(text):
            steps.append(Step())
        elif _STEP_FAILED.match(text):
            step.lines.append(line)
            step.failed = True
            if command := _take_quoted_command(step):
                _rejoin(steps, command)
            steps.append(Step())
        else:
            step.lines.append(line)
            step.failed |= text.startswith("##[error]")
    if on_actions and cleaning_up and not any(step.failed for step in steps):
        return []
    return [step for step in steps if step.lines]


def _blame_last_step(steps: list[Step], verdict: Line) -> None:
    """A job's verdict is about its last step, unless some step has had a verdict of its own."""
    if any(step.failed for step in steps):
        steps.append(Step([verdict], failed=not verdict.text.startswith(("Done", "Finished"))))
    else:
        steps[-1].lines.append(verdict)
        steps[-1].failed = True


def _take_quoted_command(step: Step) -> str | None:
    """Travis quotes the whole script in its verdict. Keep one line of it, and return its start."""
    for index in range(len(step.lines))[:-40:-1]:
        if quoted := _QUOTED_COMMAND.match(step.lines[index].text):
            del step.lines[index:-1]
            return quoted[1]
    return None


def _rejoin(steps: list[Step], command: str) -> None:
    """Undo the splits at what only looked like commands, such as those that yarn prints."""
    echo = f"$ {command}"
    for start in range(len(steps))[:-30:-1]:
        if steps[start].lines and steps[start].lines[0].text.startswith(echo):
            steps[start:] = [Step([line for step in steps[start:] for line in step.lines], True)]
            return
