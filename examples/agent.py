"""An editing agent with no dependency. With --final-text it keeps only each turn's last words."""

import json
import sys
import urllib.request

SYSTEM = "You edit a tree of typed nodes.\n## Your reply: tool calls\nWhen you have finished, say DONE."
TEXT, INDEX = {"type": "string"}, {"type": "integer"}
TOOLS = {
    "insertNode": {"parentId": TEXT, "index": INDEX, "type": TEXT, "name": TEXT, "attributes": {}},
    "setAttribute": {"nodeId": TEXT, "key": TEXT, "value": {}},
    "setName": {"nodeId": TEXT, "name": TEXT},
    "moveNode": {"nodeId": TEXT, "newParentId": TEXT, "index": INDEX},
    "removeNode": {"nodeId": TEXT},
}


def walk(node):
    yield node
    for child in node.get("children", []):
        yield from walk(child)


def run_tool(document, name, given, new_id):
    nodes = {node.get("id"): node for node in walk(document)}
    if name == "insertNode":
        node = {key: given[key] for key in ("type", "name", "attributes") if key in given} | {"id": new_id}
    else:
        node = nodes[given["nodeId"]]
    parent = nodes[given.get("parentId") or given.get("newParentId") or node["id"]]
    if name == "setAttribute":
        node.setdefault("attributes", {})[given["key"]] = given["value"]
    if name == "setName":
        node["name"] = given["name"]
    if name in ("moveNode", "removeNode"):
        for other in nodes.values():
            other["children"] = [child for child in other.get("children", []) if child is not node]
    if name in ("insertNode", "moveNode"):
        parent.setdefault("children", []).insert(given.get("index", len(nodes)), node)
    return {"ok": True, "nodeId": node["id"]}


def ask(llm, messages):
    tools = [
        {"type": "function", "function": {"name": name, "parameters": {"type": "object", "properties": keys}}}
        for name, keys in TOOLS.items()
    ]
    messages = [{"role": "system", "content": SYSTEM}, *messages]
    request = urllib.request.Request(
        f"{llm['base_url']}/chat/completions",
        json.dumps({"model": llm["model"], "messages": messages, "tools": tools}).encode(),
        {"Authorization": f"Bearer {llm['api_key']}", "Content-Type": "application/json"},
    )
    with urllib.request.urlopen(request) as response:
        return json.load(response)["choices"][0]["message"]


def edit(job, final_text=False):
    document, history = job["document"], job["state"] or []
    request = f"Current tree:\n```json\n{json.dumps(document)}\n```\n\nRequest: {job['instruction']}"
    turn = [{"role": "user", "content": request}]
    for _ in range(20):
        turn.append(reply := ask(job["llm"], history + turn))
        if not reply.get("tool_calls"):
            break
        for call in reply["tool_calls"]:
            name, new_id = call["function"]["name"], f"new-{job['step']}-{len(turn)}"
            try:
                result = run_tool(document, name, json.loads(call["function"]["arguments"]), new_id)
            except (KeyError, TypeError, ValueError) as error:
                result = {"ok": False, "error": repr(error)}
            turn.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)})
    if final_text:
        turn = [turn[0], {"role": "assistant", "content": reply.get("content") or ""}]
    return {"document": document, "state": history + turn}


if __name__ == "__main__":
    json.dump(edit(json.load(sys.stdin), "--final-text" in sys.argv), sys.stdout)
