"""The language: programs as data, their interpreter, their size and their JSON form."""
