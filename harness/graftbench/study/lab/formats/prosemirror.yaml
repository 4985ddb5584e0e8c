recognise: [{type: doc, version: null}]
format:
  name: ProseMirror/Tiptap
  type: type
  children: [content]
  text: [text]
  runs: [text]
  empty_runs: false
  marks:
    bold: {field: marks, add: {type: bold}}
    italic: {field: marks, add: {type: italic}}
    link: {field: marks, add: {type: link, attrs: {href: $URL}}}
  choices:
    heading: {attrs.level: [1, 2, 3, 4], attrs.textAlign: [left, center, right]}
    paragraph: {attrs.textAlign: [left, center, right]}
    taskItem: {attrs.checked: [true, false]}
  optional: [attrs.target, attrs.rel, attrs.class]
