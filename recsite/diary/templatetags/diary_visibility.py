"""Lets the account page, whose app is below the diary, say what the `named` level shows."""

from django import template

from recsite.diary.queries import count_entries

register = template.Library()
register.simple_tag(count_entries, name="count_diary_entries")
