recognise: [{_type: block}, {"[]._type": block}]
format:
  name: Portable Text
  type: _type
  id: _key
  children: [children]
  text: [text]
  runs: [span]
  marks:
    bold: {field: marks, add: strong}
    italic: {field: marks, add: em}
    link:
      field: marks
      add: $KEY
      define: {field: markDefs, add: {_key: $KEY, _type: link, href: $URL}}
  choices:
    block: {style: [normal, h1, h2, h3, blockquote], listItem: [bullet, number]}
