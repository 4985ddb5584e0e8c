# The models that this lab has run. docs/reference/models.md explains the keys.
models:
  # The pilot in runs/X-smollm2-2026-12-25. It is slow, so its output is capped a little above one operation.
  smollm2:
    model: HuggingFaceTB/SmolLM2-135M-Instruct
    max_tokens: 64
    price: {input: 0, output: 0}
