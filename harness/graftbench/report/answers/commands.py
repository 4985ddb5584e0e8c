"""Commands for a report's reader to type, quoted for a shell."""

import shlex
from collections.abc import Sequence

from graftbench.analysis.model import Analysis
from graftbench.gateway.models_file import BASE_URL_KEY


def command(name: str, argument: str, **options: str | Sequence[str] | None) -> str:
    words = ["graftbench", name, argument]
    for flag, given in options.items():
        for value in [given] if isinstance(given, str) else given or ():
            words += [f"--{flag.replace('_', '-')}", value]
    return shlex.join(words)


def again(analysis: Analysis, models: Sequence[str], size: str | None) -> str:
    """The whole study on these of the run's models. Empty where no one command would do that."""
    manifests = analysis.manifests
    editors = [model for manifest in manifests for model in manifest.models if model.name in models]
    # Where every arm names its model, reproduce still wants them all, or it rehearses.
    editors = editors or [own.model for manifest in manifests for own in manifest.arm_models]
    roles = {role: model for manifest in manifests for role, model in manifest.roles.items()}
    # These are the marks of a model that was reached by --base-url.
    urls = {
        model.base_url if model.key_env == BASE_URL_KEY and model.name == model.id else None
        for model in (*editors, *roles.values())
    }
    if len(urls) > 1 or analysis.standing == "exploratory":
        return ""
    return command(
        "reproduce",
        analysis.study,
        model=list(dict.fromkeys(model.name for model in editors)),
        role=[f"{role}={m.name}" for role, m in roles.items() if m.name != analysis.brief.roles.get(role)],
        base_url=next(iter(urls), None),
        size=size,
    )
