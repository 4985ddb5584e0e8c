recognise: [{type: doc, version: 1}]
format:
  name: Atlassian Document Format
  type: type
  id: attrs.localId
  children: [content]
  text: [text]
  runs: [text]
  empty_runs: false
  marks:
    bold: {field: marks, add: {type: strong}}
    italic: {field: marks, add: {type: em}}
    link: {field: marks, add: {type: link, attrs: {href: $URL}}}
  choices:
    heading: {attrs.level: [1, 2, 3, 4, 5, 6]}
    panel: {attrs.panelType: [info, note, warning, success, error]}
    taskItem: {attrs.state: [TODO, DONE]}
