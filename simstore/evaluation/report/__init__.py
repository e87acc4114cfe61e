"""Presentation of evaluation results: ranking tables for the CLI, and a self-contained HTML report."""
