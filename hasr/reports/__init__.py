"""Dashboards, figures and exports."""
