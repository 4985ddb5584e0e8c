# The page-layout grammar of barkup-bench. Attributes are written in the order declared here.
root: document
types:
  document:
    children: [page]
    attributes: {title: string, theme: string}
  page:
    tag: section
    children: [block, widget-slot]
    attributes: {layoutSize: string}
  block:
    children: [block, text-atom, image-atom]
    attributes: {containerClasses: string, featured: boolean}
  widget-slot:
    attributes: {defaultWidgetId: string, allowedWidgetIds: json, requireBleed: boolean}
  text-atom:
    attributes:
      textStyle: string
      maxLength: {type: number, required: true}
      minLength: number
      content: string
  image-atom:
    attributes: {src: string, aspectRatio: string}
