# doggedly research --goal examples/ai-agents.yaml
question: How are AI agents used in software development, and how well do they work?
criteria:
  - Describes the tasks that coding agents are used for
  - Gives measured effects on developer productivity
  - Covers the risks to security and code quality
constraints:
  - Use sources from 2024 or later
depth: quick
budget: 0.50
max_time: 10m
