"""The network's forward pass, backward pass and optimiser, fused in Numba.

A tile is a short sequence in each lane of a vector register, or one long sequence across them all.
It runs forward and backward in a small workspace before the next tile starts. `model.py` states the
same maths in PyTorch.

- `engine`, `layout` and `build` are Python: the backend, its memory, and compiling.
- `step` runs the modules: `inputs`, `reads`, `heads` (with `pairs` and `gates`), `sums`, `mlps`
  (with `linear_units`) and `readout`. They share `sampling`, `products`, `gradients`, `prefetch`
  and `workspace`, and `update` applies their gradients.
- `lanes`, `grid`, `records` and `routines` extend Numba with what those are written in.
"""
