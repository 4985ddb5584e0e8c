# The page-layout grammar of barkup-bench. Attributes are written in the order declared here.
# Examples are what generators draw from; they are neither enforced nor shown to a model.
root: document
types:
  document:
    children: [page]
    attributes:
      title: string
      theme: {type: string, examples: [daylight, midnight, newsprint, pastel]}
  page:
    tag: section
    children: [block, widget-slot]
    attributes:
      layoutSize: {type: string, examples: [slim, regular, roomy, edge-to-edge]}
  block:
    children: [block, text-atom, image-atom]
    attributes: {containerClasses: string, featured: boolean}
  widget-slot:
    attributes: {defaultWidgetId: string, allowedWidgetIds: json, requireBleed: boolean}
  text-atom:
    attributes:
      textStyle: {type: string, examples: [headline, standfirst, paragraph, footnote, pull-quote]}
      maxLength: {type: number, required: true}
      minLength: number
      content: string
  image-atom:
    attributes:
      src: string
      aspectRatio: {type: string, examples: ["1:1", "2:1", "4:5", "5:4", "16:9"]}
