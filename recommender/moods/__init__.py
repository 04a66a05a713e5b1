"""Typed requests, such as "a cosy 90s comedy, no romance". Nothing here depends on a member's history."""
