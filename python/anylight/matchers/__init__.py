"""Matchers: two face crops in, a score out."""
