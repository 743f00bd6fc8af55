"""A local search on the hard network, which goes on from where gradient descent ends."""
