"""A lab's own reply format, loaded by name from replies/."""

from collections.abc import Mapping
from dataclasses import dataclass

from graftbench.core.errors import InputError, suggest
from graftbench.study.files.text import display_path
from graftbench.study.lab.code import Code
from graftbench.study.lab.places import BadName, Lab, LabFile
from graftbench.trees.issues import MAX_ISSUES, Issue, Rejected, rejected
from graftbench.trees.replies import REPLY_FORMATS
from graftbench.trees.replies.own import ApplyReply


@dataclass(frozen=True)
class ReplyCode:
    code: Code

    @classmethod
    def find(cls, lab: Lab, name: str) -> "ReplyCode":
        """Reads the file, and runs none of it."""
        if not lab.inside(f"replies/{name}.py").is_file():
            own = sorted(path.stem for path in (lab.root / "replies").glob("[!_.]*.py"))
            advice = suggest(name, [*REPLY_FORMATS, *own])
            raise BadName(f'there is no reply format "{name}", bundled or in replies/; {advice}')
        return cls(Code.read(LabFile(lab, f"replies/{name}.py")))

    def prompt(self) -> str:
        """Its part of the system prompt, as a template that leaves braces alone."""
        self.code.function("apply", "reply, document")
        text = getattr(self.code.module, "INSTRUCTIONS", None)
        if not (isinstance(text, str) and text.strip()):
            raise self._error(
                "there are no instructions; set INSTRUCTIONS to the text that the model is sent"
            )
        return f"## Your reply\n{{% raw %}}{text.strip()}{{% endraw %}}\n"

    def apply(self, reply: str, document: str) -> str | Rejected:
        """A ValueError, such as that of `json.loads`, is the reply's fault. Any other error is the lab's."""
        function = self.code.function("apply", "reply, document")
        with self.code.reporting_errors():
            try:
                result = function(reply, document)
            except ValueError as error:
                return rejected("parse-failed", str(error) or "The reply cannot be read.", "(reply)")
        if isinstance(result, str):
            return result
        issues = result.issues if isinstance(result, Rejected) else result
        if isinstance(issues, list | tuple) and issues and all(map(_is_issue, issues)):
            return Rejected(tuple(issues[:MAX_ISSUES]))
        raise self._error(
            f"apply returned {result!r:.60}; return the edited text, or a list of Issue(code, message, path)"
        )

    def _error(self, sentence: str) -> InputError:
        return InputError(f"{display_path(self.code.file.path)}: {sentence}.")


def as_recorded(lab: Lab, fingerprint: Mapping[str, str], edition: int) -> dict[str, ApplyReply]:
    """The formats of a stored run, from this lab. Each is loaded when first used, and only if unchanged."""

    def checked(name: str, digest: str) -> ApplyReply:
        loaded: list[ReplyCode] = []

        def apply(reply: str, document: str) -> str | Rejected:
            if not loaded:
                loaded.append(_unchanged(lab, name, digest, edition))
            return loaded[0].apply(reply, document)

        return apply

    names = (key.removeprefix("reply/") for key in fingerprint if key.startswith("reply/"))
    return {name: checked(name, fingerprint[f"reply/{name}"]) for name in names}


def _unchanged(lab: Lab, name: str, digest: str, edition: int) -> ReplyCode:
    needed = f"This run's replies are read by replies/{name}.py"
    try:
        found = ReplyCode.find(lab, name)
    except BadName:
        raise InputError(
            f"{needed}, which is not here, and no code is run from a run's folder; run this in the run's lab."
        ) from None
    if found.code.digest(edition) != digest:
        raise InputError(f"{needed}, which has changed since the run began; restore it from git.")
    return found


def _is_issue(issue: object) -> bool:
    return isinstance(issue, Issue) and all(
        isinstance(x, str) for x in (issue.code, issue.message, issue.path)
    )
