history: {show: {what: view}, carry: {history: all}, prompts: [form-builder]}
