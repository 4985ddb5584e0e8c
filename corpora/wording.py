"""Every sentence that the bundled generators say. The reader parses exactly these patterns.

In a pattern, {type}, {role} and {number} are bare, and {ordinal} is 1st, 2nd, ... counted from 1.
{id}, {name}, {key}, {value}, {old} and {goal} are compact JSON, so text is in double quotes.
{node}, {parent} and {source} are references to nodes.
"""

from collections.abc import Iterator

from graftbench import Edit, Insert, Json, Move, Node, Remove, SetAttribute, SetName, compact

# References by id.
BY_ID = "the {type} with id {id}"
BY_ID_AND_NAME = "the {type} named {name} (id {id})"
JUST_ADDED = "the {type} that you added (id {id})"

# References without an id. Each fits one node only. The {parent} of a rank is never a rank itself.
THE_ROOT = "the root {type}"
BY_NAME = "the {type} named {name}"
BY_VALUE = "the {type} whose {key} is {value}"
BY_RANK = "the {ordinal} {type} (in reading order, at any depth) inside {parent}"

# Single edits.
SET_ATTRIBUTE = "On {node}, set {key} to {value}."
SET_NAME = "Rename {node} to {name}."
REMOVE = "Delete {node}, along with anything inside it."
INSERT = "Add a new {type} as the {ordinal} child of {parent}, {details}."
MOVE = "Move {node}, unchanged, to be the {ordinal} child of {parent}."

# The {details} of a new node are "NAMING and SETTINGS", and several settings are joined by ", ".
# Where a standing rule supplies its only attribute, the details are the naming alone.
NAMED = "named {name}"
UNNAMED = "with no name"
NO_SETTINGS = "with no attributes"
SETTINGS = "with {settings}"
SETTING = "{key} set to {value}"

# One instruction, many targets.
SET_ALL = "Set {key} to {value} on every {type} inside {parent}, at any depth."
REMOVE_ALL = "Delete every {type} inside {parent}, at any depth."

# {nodes} is a JSON list of objects, each with an id and a name.
DELETE_LISTED = "Delete these nodes, skipping any that no longer exists: {nodes}"
SET_LISTED = "Set {key} to {value} on these nodes, skipping any whose type has no such attribute: {nodes}"

# Edits that read a second node.
COPY_VALUE = "On {node}, set {key} to the value that it has on {source}."
COPY_NAME = "Give {node} the same name as {source}."
THE_VALUE = "The value is {value}."  # What the user says if asked for it.

# A wish with no one right result.
LIVELIER = "Make {key} on {node} a bit livelier."

# Follow-ups that lean on the last edit.
AMEND = "While you are on that node, set {key} to {value} as well."
REPEAT = "Now do the same to {node}."
UNDO = "On second thoughts, undo that."

# Riders follow an instruction after one space, and add no edit. A note is how a memo puts one.
DECLARE_FACT = "By the way, our {role} codename is {value}."
CORRECT_FACT = "One correction: our {role} codename is no longer {old} but {value}."
DECLARE_RULE = "From now on, every {type} that you add must have {key} set to {value}."
FACT_NOTE = "Our {role} codename is {value}."
RULE_NOTE = "Every new {type} must have {key} set to {value}."

# A rule callback is an INSERT that leaves the rule's attribute unsaid.
FACT_CALLBACK = "Rename {node} to our {role} codename."

# Questions.
COUNT_TYPE = "How many {type} nodes are there in the whole tree, at any depth?"
COUNT_CHILDREN = "How many children sit directly under {node}?"
READ_ATTRIBUTE = "What value does {key} have on {node}?"
CHILD_TYPE = "Which type of node is the {ordinal} child of {node}?"
COUNT_INSIDE = "How many {type} nodes lie inside {node}, at any depth and not counting that node itself?"

# A construction spec is BUILD, then one BUILD_NODE line a node, in reading order. The root is node 1.
BUILD = "Build exactly the tree in this outline. Node 1 is the root, node 1.2 its 2nd child, and so on."
BUILD_NODE = "Node {number} is of type {type}, {details}."

# Judged rewrites: the goal is quoted, or held by another node, or was said earlier (GOAL_NOTE).
REWRITE_QUOTED = "Rewrite {key} on {node} in two or three sentences that support this message: {goal}"
REWRITE_DOCUMENT = "Rewrite {key} on {node} in two or three sentences that support the message in {source}."
REWRITE_CONVERSATION = "Rewrite {key} on {node} in two or three sentences that support the message we agreed."
GOAL_NOTE = "The message we agreed is this: {goal}"

_AS_JSON = frozenset({"id", "name", "key", "value", "old", "goal"})


def say(pattern: str, **slots: Json) -> str:
    return pattern.format_map({k: compact(v) if k in _AS_JSON else v for k, v in slots.items()})


def ordinal(number: int) -> str:
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"


def by_id(node: Node) -> str:
    return say(BY_ID if node.name is None else BY_ID_AND_NAME, type=node.type, name=node.name, id=node.id)


def details(node: Node, unsaid: str | None = None) -> str:
    """A new node's name and attributes, apart from the attribute `unsaid`."""
    naming = UNNAMED if node.name is None else say(NAMED, name=node.name)
    said = [say(SETTING, key=key, value=value) for key, value in node.attributes.items() if key != unsaid]
    if said:
        return f"{naming} and {say(SETTINGS, settings=', '.join(said))}"
    return naming if node.attributes else f"{naming} and {NO_SETTINGS}"


def instruction(edit: Edit, references: dict[str, str], unsaid: str | None = None) -> str:
    """The sentence for one edit, given the reference to each node that it names."""
    match edit:
        case SetAttribute(id, key, value):
            return say(SET_ATTRIBUTE, node=references[id], key=key, value=value)
        case SetName(id, name):
            return say(SET_NAME, node=references[id], name=name)
        case Remove(id):
            return say(REMOVE, node=references[id])
        case Insert(parent, index, node):
            place = {"ordinal": ordinal(index + 1), "parent": references[parent]}
            return say(INSERT, type=node.type, details=details(node, unsaid), **place)
        case Move(id, parent, index):
            return say(MOVE, node=references[id], ordinal=ordinal(index + 1), parent=references[parent])
        case _:
            raise ValueError(f"no sentence asks for {edit.kind}")


def outline(tree: Node) -> str:
    """The construction spec of a tree."""

    def lines(node: Node, number: str) -> Iterator[str]:
        yield say(BUILD_NODE, number=number, type=node.type, details=details(node))
        for place, child in enumerate(node.children, 1):
            yield from lines(child, f"{number}.{place}")

    return "\n".join([BUILD, *lines(tree, "1")])
