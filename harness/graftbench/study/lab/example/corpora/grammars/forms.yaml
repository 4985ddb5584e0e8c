# A form builder. `tag` is the element that the HTML form writes.
# `examples` are values for generators to draw from; they are not enforced, and no model sees the list.
root: form
types:
  form:
    tag: form
    children: [group]
    attributes:
      title: {type: string, required: true, examples: [Book a visit, Report a fault, Join the waiting list]}
      submitLabel: {type: string, examples: [Send, Continue, Save and exit]}
  group:
    tag: fieldset
    children: [group, text-field, number-field, choice]
    attributes:
      legend: {type: string, examples: [About you, Delivery, Anything else, Payment]}
      folded: boolean
  text-field:
    attributes:
      label: {type: string, required: true, examples: [Full name, Postcode, Company, Reference]}
      hint: {type: string, examples: [As on your passport, We never share this, Leave blank if unsure]}
      required: boolean
      maxLength: {type: number, examples: [20, 60, 140, 500]}
  number-field:
    attributes:
      label: {type: string, required: true, examples: [Quantity, Age, Budget, Floor]}
      min: {type: number, examples: [0, 1, 2]}
      max: {type: number, examples: [12, 99, 250]}
  choice:
    children: [option]
    attributes:
      label: {type: string, required: true, examples: [Preferred day, Size, How to reach you]}
      multiple: boolean
  option:
    attributes:
      label: {type: string, required: true, examples: [Other, Not sure, Either, None of these]}
      selected: boolean
