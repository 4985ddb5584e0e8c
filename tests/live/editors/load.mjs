// Loads documents in a real editor: node load.mjs tiptap|lexical < a JSON array of [before, after].
// Prints, for each pair, the error or null.
import { readFileSync } from "node:fs";

async function tiptap() {
  const { getSchema, Node } = await import("@tiptap/core");
  const { Node: Document } = await import("prosemirror-model");
  const { StarterKit } = await import("@tiptap/starter-kit");
  const { TaskList, TaskItem } = await import("@tiptap/extension-list");
  const { Image } = await import("@tiptap/extension-image");
  const { Highlight } = await import("@tiptap/extension-highlight");
  const { TextAlign } = await import("@tiptap/extension-text-align");
  const { Subscript } = await import("@tiptap/extension-subscript");
  const { Superscript } = await import("@tiptap/extension-superscript");
  // The two nodes that Novel adds.
  const twitter = Node.create({ name: "twitter", group: "block", atom: true });
  const math = Node.create({ name: "math", group: "inline", inline: true, atom: true });
  const aligned = TextAlign.configure({ types: ["heading", "paragraph"] });
  const schema = getSchema([StarterKit, TaskList, TaskItem, Image, Highlight, aligned, Subscript, Superscript, twitter, math]);
  return (json) => {
    const document = Document.fromJSON(schema, json);
    document.check();
    return document.toJSON();
  };
}

async function lexical() {
  const { DecoratorNode, TextNode } = await import("lexical");
  const { createHeadlessEditor } = await import("@lexical/headless");
  const { HeadingNode, QuoteNode } = await import("@lexical/rich-text");
  const { ListNode, ListItemNode } = await import("@lexical/list");
  const { LinkNode } = await import("@lexical/link");
  // The two nodes that Ghost adds.
  class ExtendedText extends TextNode {
    static getType() { return "extended-text"; }
    static clone(node) { return new ExtendedText(node.__text, node.__key); }
    static importJSON(json) { return new ExtendedText(json.text).updateFromJSON(json); }
  }
  class Image extends DecoratorNode {
    static getType() { return "image"; }
    static clone(node) { return new Image(node.__key); }
    static importJSON() { return new Image(); }
    isInline() { return false; }
  }
  const nodes = [HeadingNode, QuoteNode, ListNode, ListItemNode, LinkNode, ExtendedText, Image];
  const editor = createHeadlessEditor({ nodes, onError(error) { throw error; } });
  return (json) => editor.parseEditorState(json).toJSON();
}

const load = await { tiptap, lexical }[process.argv[2]]();
const results = JSON.parse(readFileSync(0, "utf8")).map(([before, after]) => {
  try {
    return JSON.stringify(load(before)) === JSON.stringify(load(after)) ? "the editor sees no change" : null;
  } catch (error) {
    return String(error);
  }
});
console.log(JSON.stringify(results));
