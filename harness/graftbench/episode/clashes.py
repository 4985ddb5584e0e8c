"""The parts of an arm that do not combine, each with the sentence that refuses it."""

from typing import TYPE_CHECKING

from graftbench.core.errors import refuse_first

if TYPE_CHECKING:
    from graftbench.episode.arm import Arm


def refuse_clashes(arm: "Arm") -> None:
    carry, shows, reply = arm.carry, arm.shows, arm.reply_format
    partial = any(show.what in ("view", "skeleton") for show in shows)
    windowed = carry.history in ("exchanges", "messages")
    refusals = {
        "reply": {
            f'a "{arm.reply}" reply needs the whole tree; use reply "patch" with a view or a skeleton': (
                reply.needs_whole_tree and (partial or arm.protocol != "steps")
            ),
            f'a "{arm.reply}" reply points into JSON; set show.format to "json"': (
                reply.needs_json and arm.show.format != "json"
            ),
            f'a "{arm.reply}" reply quotes the text of the tree; set show.what to "tree" at every step': (
                reply.quotes_text and any(show.what != "tree" for show in shows)
            ),
            f'tools for looking around need reply "patch", not "{arm.reply}"': (
                bool(arm.tools) and (reply.needs_whole_tree or reply.calls_tools)
            ),
            f'the schema of a "{arm.reply}" reply leaves no room for a '
            'tool call or an ask; use reply "patch"': (
                reply.response_format is not None and (arm.calls_tools or arm.ask != "none")
            ),
        },
        "protocol": {
            f'an ask ends its step, and "{arm.protocol}" has several conversations; leave out either': (
                arm.ask != "none" and arm.protocol != "steps"
            ),
            f'"{arm.protocol}" chooses the focus of a view in a new conversation; '
            'set show.what to "view", '
            "and leave out show.focus and carry.history": (
                arm.protocol != "steps"
                and (arm.show.what != "view" or arm.show.focus != "edit" or carry.history != "none")
            ),
        },
        "carry": {
            'carry.last goes with carry.history "exchanges" or "messages"; give both or neither': (
                windowed != (carry.last is not None)
            ),
            'carry.drop_tool_calls needs tool calls to drop; use it with reply "tools" or with tools': (
                carry.drop_tool_calls and not arm.calls_tools
            ),
            'a window of exchanges would drop this arm\'s tool calls; set carry.history to "messages"': (
                carry.history == "exchanges" and arm.calls_tools
            ),
            'examples of mutation tools cannot be turns; set carry.examples_as to "system"': (
                reply.calls_tools and carry.examples_as == "turns"
            ),
            'carry.preload needs a memo to fill; set carry.memo to "harness", "model" or "notes"': (
                bool(carry.preload) and carry.memo == "none"
            ),
            'only a memo that the model keeps can overflow; set carry.memo to "model"': (
                carry.overflow != "clamp" and carry.memo != "model"
            ),
        },
        "on_ask": {
            'the model has no way to ask, so there is nothing to answer; set ask to "reply" or "tool"': (
                arm.on_ask == "answer" and arm.ask == "none"
            ),
        },
        "plant": {
            f'a planted reply is text, and a "{arm.reply}" reply is tool calls; use reply "patch"': (
                bool(arm.plant) and reply.calls_tools
            ),
            f'a reply is planted in one conversation, and "{arm.protocol}" has several; leave out either': (
                bool(arm.plant) and arm.protocol != "steps"
            ),
        },
        "show": {
            'positions exist only in JSON views; set show.what to "view" and show.format to "json"': any(
                show.positions and (show.format != "json" or not partial) for show in shows
            ),
            'a focus needs a view; set show.what to "view"': (
                any(show.focus != "edit" for show in shows) and all(show.what != "view" for show in shows)
            ),
            "an arm keeps one format; move show.format out of when": any(
                show.format != arm.show.format for show in shows
            ),
        },
        "system": {
            '"system" is the whole system prompt; move the text of "prompts" into it': (
                bool(arm.system and arm.prompts)
            ),
            '"system" is the whole system prompt; write the examples into it, or set carry.examples_as '
            'to "turns"': bool(arm.system and carry.examples and carry.examples_as == "system"),
        },
    }
    for key, of_that_key in refusals.items():
        refuse_first(of_that_key, key)
