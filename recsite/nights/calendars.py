"""A night as an iCalendar file (RFC 5545)."""

from datetime import timedelta

from django.utils import timezone

from recsite.nights.queries import NightDetails

DEFAULT_RUNTIME_MINUTES = 120


def build_calendar_file(details: NightDetails, url: str) -> bytes:
    """The UID is constant and the sequence grows, so importing the file again updates the event.

    Times are in UTC, which needs no VTIMEZONE. Attendees are left out, because calendars are often shared.
    """
    from icalendar import Calendar, Event  # Slow to import, and few requests need it.

    night, film = details.night, details.film
    assert night.starts_at is not None
    films = [film] if film else [candidate.film for candidate in details.candidates]
    minutes = max((option.runtime or DEFAULT_RUNTIME_MINUTES for option in films), default=DEFAULT_RUNTIME_MINUTES)
    titles = [] if film else ["One of:", *map(str, films), ""]
    event, calendar = Event(), Calendar()
    event_properties = {
        "uid": url,
        "dtstamp": timezone.now(),
        # A vote that closes by the clock changes the summary without a new revision.
        "sequence": 2 * night.revision + night.is_vote_closed,
        "dtstart": night.starts_at,
        "dtend": night.starts_at + timedelta(minutes=minutes),
        "summary": f"{night}: {film}" if film else str(night),
        "description": "\n".join([*titles, url]),
        "location": night.location,
        "url": url,
        "status": "CANCELLED" if night.is_canceled else "CONFIRMED",
    }
    for name, value in event_properties.items():
        if value != "":
            event.add(name, value)
    calendar.add("prodid", "-//recsite//Film night//EN")
    calendar.add("version", "2.0")
    calendar.add_component(event)
    return bytes(calendar.to_ical())
