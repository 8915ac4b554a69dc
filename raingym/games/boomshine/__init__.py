"""Boomshine: start a chain reaction with one click."""
