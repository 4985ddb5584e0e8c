recognise: [{type: AdaptiveCard}]
format:
  name: Adaptive Cards
  type: type
  id: id
  children: [items, body, actions, columns, facts, rows, cells, choices, images, card.body, card.actions]
  text: [text, title, label, value]
  choices:
    TextBlock:
      size: [small, medium, large, extraLarge]
      weight: [lighter, bolder]
      color: [accent, good, warning, attention]
      horizontalAlignment: [left, center, right]
    Container: {style: [default, emphasis, good, attention]}
