// An editing agent on the Vercel AI SDK. With --final-text it keeps only each turn's last words.
import { json } from "node:stream/consumers";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const { step, instruction, document, state, llm } = await json(process.stdin);

const walk = (node) => [node, ...(node.children ?? []).flatMap(walk)];
const find = (id) => walk(document).find((node) => node.id === id) ?? fail(`no node has the id ${id}`);
const fail = (problem) => { throw new Error(problem); };
const put = (node, parent, index) => (parent.children ??= []).splice(index ?? Infinity, 0, node);
const take = (node) => {
  const { children } = walk(document).find((n) => n.children?.includes(node)) ?? fail("that is the root");
  return children.splice(children.indexOf(node), 1)[0];
};
const edit = (description, shape, change) =>
  tool({ description, inputSchema: z.object(shape), execute: (input) => ({ ok: true, ...change(input) }) });

const [text, index] = [z.string(), z.number().int().optional()];
const attributes = z.record(text, z.any()).optional();
let added = 0;
const tools = {
  insertNode: edit("Add a node.", { parentId: text, index, type: text, name: text.optional(), attributes },
    ({ parentId, index, ...node }) => {
      const id = `new-${step}-${++added}`;
      put({ ...node, id }, find(parentId), index);
      return { nodeId: id };
    }),
  setAttribute: edit("Set an attribute.", { nodeId: text, key: text, value: z.any() },
    ({ nodeId, key, value }) => void ((find(nodeId).attributes ??= {})[key] = value)),
  setName: edit("Name a node.", { nodeId: text, name: text },
    ({ nodeId, name }) => void (find(nodeId).name = name)),
  moveNode: edit("Move a node.", { nodeId: text, newParentId: text, index },
    ({ nodeId, newParentId, index }) => {
      const parent = find(newParentId);
      put(take(find(nodeId)), parent, index);
    }),
  removeNode: edit("Delete a node.", { nodeId: text }, ({ nodeId }) => void take(find(nodeId))),
};

const request = `Current tree:\n\`\`\`json\n${JSON.stringify(document)}\n\`\`\`\n\nRequest: ${instruction}`;
const messages = [...(state ?? []), { role: "user", content: request }];
const result = streamText({
  model: createOpenAICompatible({ name: "lab", baseURL: llm.base_url, apiKey: llm.api_key })(llm.model),
  system: "You edit a tree of typed nodes.\n## Your reply: tool calls\nWhen you have finished, say DONE.",
  messages,
  tools,
  stopWhen: stepCountIs(20),
});

const turn = process.argv.includes("--final-text")
  ? [{ role: "assistant", content: await result.text }]
  : (await result.response).messages;
console.log(JSON.stringify({ document, state: [...messages, ...turn] }));
