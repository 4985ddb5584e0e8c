# Aliases, endpoints, parameters and prices. A key never goes here: key_env names its variable.
format: 1
models:
#  sonnet: anthropic/claude-sonnet-5-5
#  in-house:
#    model: my-model
#    base_url: http://localhost:8000/v1
#    key_env: IN_HOUSE_API_KEY
#    price: {input: 0.5, output: 1.5}   # US dollars per million tokens
