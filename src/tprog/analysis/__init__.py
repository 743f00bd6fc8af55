"""Auditing a program: explain, verify, report and edit."""
