"""From data to a finished program: stages, restarts, selection, checkpoints and clusters."""
