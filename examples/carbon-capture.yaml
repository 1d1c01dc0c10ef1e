# doggedly research --goal examples/carbon-capture.yaml -o carbon-capture.md
question: How do the main carbon capture technologies compare in cost and maturity?
criteria:
  - Compares direct air capture with capture at the point of emission
  - Gives the cost per tonne of CO₂
  - Names plants in operation and their capacity
constraints:
  - Keep measured results apart from projections
depth: deep
budget: 2.00
max_sources: 40
