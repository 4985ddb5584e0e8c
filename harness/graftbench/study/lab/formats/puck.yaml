recognise: [{content: [], root: {}}, {"*.content": [], "*.root": {}}]
format:
  name: Puck
  type: type
  id: props.id
  children: [content, props.*, zones.*, root.props.*, "*.content", "*.zones.*"]
