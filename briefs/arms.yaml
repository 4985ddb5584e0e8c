# Arms that briefs share, under barkup-bench's labels. docs/reference/arms.md explains the parts.

# Format and strategy. A follow-up comes in the same conversation, without the tree.
A:
  description: HTML tree, rewritten whole
  extends: B
  show: {format: html}
B:
  description: JSON tree, rewritten whole
  reply: tree
  carry: {history: all}
  when:
    - {where: {step: 2-}, show: {what: nothing}}
    - {where: {family: construction}, show: {what: nothing}}
C:
  description: JSON tree, mutation tools
  extends: F
  reply: tools
D:
  description: HTML tree, mutation tools
  extends: C
  show: {format: html}
E:
  description: JSON tree, RFC 6902 patch
  extends: F
  reply: rfc6902
F:
  description: JSON tree, anchored patch
  carry: {history: all}
  when:
    - {where: {step: 2-}, show: {what: nothing}}

# Views centred on the nodes that the edit names.
FV:
  description: focused JSON view
  show: {what: view, mode: focused}
FT:
  description: minimal JSON view
  show: {what: view}
FVH:
  description: focused HTML view
  extends: FV
  show: {format: html}
FTH:
  description: minimal HTML view
  extends: FT
  show: {format: html}

# Requests without ids.
LG-full:
  description: whole JSON tree
LG-nav:
  description: HTML skeleton and expand_node
  show: {what: skeleton, format: html}
  tools: [expand_node]
  expect: partial
LG-lex:
  description: view of the top five keyword hits
  show: {what: view, focus: keywords}
  expect: partial
N-search:
  description: HTML skeleton and find_nodes
  show: {what: skeleton, format: html}
  tools: [find_nodes]
  expect: partial
N-embed:
  description: view of the top five embedding hits
  show: {what: view, focus: embeddings}
  expect: partial
N-ground2:
  description: the editor names the nodes, then patches a view of them
  show: {what: view}
  protocol: ground-then-edit
N-ground2x:
  description: a second model names the nodes, and the editor patches
  extends: N-ground2
  grounder: grounder

# One request, many targets.
Q-view:
  description: view of the container and every target
  extends: FT
Q-full:
  extends: LG-full
Q-search:
  extends: N-search
R-exV:
  description: view, with a worked example
  extends: Q-view
  carry: {examples: many-targets}
R-exF:
  description: whole tree, with a worked example
  extends: Q-full
  carry: {examples: many-targets}
R-ckV:
  description: view, with a rule to list the targets first
  extends: Q-view
  prompts: [list-targets]
R-ckF:
  description: whole tree, with a rule to list the targets first
  extends: Q-full
  prompts: [list-targets]
R-decomp:
  description: one conversation for each target
  show: {what: view}
  protocol: decompose

# Edits that read a second node.
U-full:
  extends: LG-full
U-view1:
  description: view of the target alone
  extends: FT
  expect: blind
U-view2:
  description: view of the target and the source
  show: {what: view, focus: edit-and-reads}
U-search:
  extends: N-search

# Editing sessions.
K-once:
  description: tree shown once, full history
  extends: F
K-refresh5:
  description: tree shown at steps 1, 6 and 11, full history
  show: {what: nothing}
  carry: {history: all}
  when:
    - {where: {step: [1, 6, 11]}, show: {what: tree}}
K-view:
  description: a view at every step, full history
  show: {what: view}
  carry: {history: all}
K-rewrite:
  description: HTML tree shown once, rewritten whole at every step
  extends: A
  only: {number: 1-10}
M-window:
  description: a view and the last two exchanges
  show: {what: view}
  carry: {history: exchanges, last: 2}
M-stateless:
  description: a view and no history
  extends: FT
O-stateless:
  description: a view with positions, no history
  extends: M-stateless
  show: {positions: true}
O-view:
  description: a view with positions, full history
  extends: K-view
  show: {positions: true}
P-system:
  description: a view, examples in the system prompt, no history
  extends: M-stateless
  carry: {examples: placement}
P-canned:
  description: a view, examples as earlier turns, no history
  extends: P-system
  carry: {examples_as: turns}
S-view:
  extends: K-view
S-system:
  extends: P-system

# Facts that live only in the conversation.
T-history:
  extends: K-view
T-system:
  extends: P-system
  expect: [{where: {kind: callback}, find: blind}]
T-notes:
  description: no history, declarations listed under the request
  extends: P-system
  carry: {memo: notes}
W-oracle:
  description: no history, a memo kept by the harness
  extends: P-system
  carry: {memo: harness}
W-agent:
  description: no history, the model's own memo
  extends: P-system
  carry: {memo: model}
W-agent-history:
  description: the last 32 messages and the model's own memo
  show: {what: view}
  carry: {history: messages, last: 32, memo: model}

# Follow-ups. They get a skeleton, because a view centred on the target would give it away.
X-history:
  description: full history
  extends: K-view
  when: &skeleton-for-follow-ups
    - {where: {kind: anaphora}, show: {what: skeleton}}
X-window2:
  description: the last two exchanges
  extends: M-window
  when: *skeleton-for-follow-ups
X-lastedit:
  description: no history, an echo of the last edit
  extends: P-system
  carry: {echo: true}
  when: *skeleton-for-follow-ups
X-stateless:
  description: no history
  extends: P-system
  when: *skeleton-for-follow-ups
  expect: [{where: {kind: anaphora}, find: blind}]

# Asking instead of guessing.
AC-base:
  description: no way to ask
  extends: U-view2
AC-rule:
  description: may ask in its reply
  extends: AC-base
  ask: reply
AC-tool:
  description: may ask with a tool
  extends: AC-base
  ask: tool
AE-base:
  description: no way to ask
  extends: U-view2
  when:
    - {where: {level: L4}, show: {focus: edit}}
  expect:
    - {where: {level: [L3, L4]}, find: blind}
    - {where: {level: L2}, find: preference}
AE-rule:
  description: told to ask when a value or a node is missing
  extends: AE-base
  ask: reply
  keep_replies: true
AG-stateless-hatch:
  description: no history, may ask
  extends: X-stateless
  ask: reply
AG-echo-hatch:
  description: no history, an echo of the last edit, may ask
  extends: X-lastedit
  ask: reply

# An organisation's pack in the system prompt.
Z-full:
  description: the whole pack in the system prompt
  extends: FT
  context: pack
Z-memo:
  description: the whole pack, and the task's rules again in a memo
  extends: Z-full
  carry: {memo: harness, preload: rules}
AB-clause:
  description: the pack, and a memo that says the request wins
  extends: Z-memo
  templates: {memo/block: memo/precedence}

# Rewriting toward a goal.
V-instr:
  description: the goal is quoted in the request
  extends: FT
V-doc-view1:
  description: the goal is in a node that the view hides
  extends: FT
  wording: document
  expect: blind
V-doc-view2:
  description: the goal is in a node that the view shows
  extends: U-view2
  wording: document
V-conv-memo:
  description: the goal is in a note from earlier
  extends: FT
  wording: conversation
  carry: {memo: notes}
V-conv-nomemo:
  description: the goal was said earlier, and nothing carries it
  extends: FT
  wording: conversation
  expect: blind

# A memo that is already there. A task offers it at several sizes, each named after its number of notes.
AH-recall:
  description: reads a codename from the memo
  extends: FT
  carry: {memo: harness, preload: "20"}
  templates: {memo/block: memo/precedence}
AH-rules:
  description: picks the one rule in the memo that applies
  extends: AH-recall
AH-integrity:
  description: the model adds a note, and any past the 20th are silently cut
  extends: AH-recall
  carry: {memo: model, preload: "19"}
  corrections: 0
AK-eviction:
  description: past 20 notes, the oldest fact is evicted with a notice
  extends: AH-integrity
  carry: {preload: "20", overflow: evict}
