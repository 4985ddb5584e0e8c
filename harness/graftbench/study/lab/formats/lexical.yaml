recognise: [{root.type: root}]
format:
  name: Lexical
  type: type
  children: [children, root.children]
  text: [text]
  runs: [text, extended-text]
  marks:
    bold: {field: format, bit: 1}
    italic: {field: format, bit: 2}
    link:
      wrap: {children: [], direction: ltr, format: "", indent: 0, type: link, version: 1, url: $URL}
  choices:
    heading: {tag: [h1, h2, h3, h4]}
    extended-heading: {tag: [h1, h2, h3, h4]}
    paragraph: {format: [center, right]}
  optional: [direction, version, rel, target, textFormat, textStyle]
  derived: {listitem: [value]}
