"""One HTML file that shows a program, runs it in the browser, and needs no network."""

from tprog.analysis.report.page import render_report

__all__ = ["render_report"]
