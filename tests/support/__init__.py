"""Programs and inputs that every runtime is tested on."""
