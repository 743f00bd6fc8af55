"""The network's forward pass, backward pass and optimiser, fused in Numba.

A tile is one sequence in each lane of a vector register. It runs forward and backward in a small
workspace before the next tile starts. `model.py` states the same maths in PyTorch.

- `engine`, `layout` and `build` are Python: the backend, its memory, and compiling.
- `step` runs the modules: `inputs`, `reads`, `heads`, `gates`, `sums`, `mlps` and `readout`. They
  share `sampling`, `products` and `workspace`, and `update` applies their gradients.
- `lanes`, `grid`, `twins`, `records` and `routines` extend Numba with what those are written in.
"""
