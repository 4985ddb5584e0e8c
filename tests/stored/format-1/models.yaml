format: 1
defaults: {deadline: 900}
models:
  in-house: {model: my-model, base_url: "http://localhost:8000/v1", price: {input: 0.5, output: 1.5}}
