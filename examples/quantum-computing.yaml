# doggedly research --goal examples/quantum-computing.yaml
question: Which applications of quantum computing are closest to practical use?
criteria:
  - Names at least three application areas
  - Says what has been demonstrated on real hardware
  - Gives the main obstacles, such as error rates and qubit counts
constraints:
  - Prefer peer-reviewed papers to vendors' announcements
depth: standard
budget: 1.00
