"""Writing a program in other forms: a module for each target."""
