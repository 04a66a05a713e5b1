"""A member's rows refer to their `Membership`, so leaving the club or the site deletes them by cascade."""

from datetime import datetime
from zoneinfo import ZoneInfo

from django.db import models
from django.utils import timezone

from recsite.catalog.models import Film
from recsite.clubs.models import Club, Membership

MAX_NIGHT_NAME_LENGTH, MAX_LOCATION_LENGTH = 80, 200


class Night(models.Model):
    """A plan until `film` is set, and then a screening. One that was recorded without a plan has no `starts_at`."""

    club = models.ForeignKey(Club, models.CASCADE, related_name="nights")
    creator = models.ForeignKey(Membership, models.SET_NULL, null=True, blank=True, related_name="created_nights")
    name = models.CharField(max_length=MAX_NIGHT_NAME_LENGTH, blank=True)
    location = models.CharField(max_length=MAX_LOCATION_LENGTH, blank=True)
    time_zone = models.CharField(max_length=64, help_text="The IANA zone in which times are entered and displayed.")
    starts_at = models.DateTimeField(null=True, blank=True)
    closes_at = models.DateTimeField(null=True, blank=True, help_text="Null if there is no vote.")
    is_canceled = models.BooleanField(default=False)
    film = models.ForeignKey(Film, models.PROTECT, null=True, blank=True, related_name="screenings")
    screened_on = models.DateField(null=True, blank=True)
    revision = models.PositiveIntegerField(default=0, help_text="The number of changes, for calendar files.")

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(film__isnull=False, screened_on__isnull=False, is_canceled=False)
                | models.Q(film__isnull=True, screened_on__isnull=True, starts_at__isnull=False),
                name="night_is_planned_or_screened",
            )
        ]

    def __str__(self) -> str:
        return self.name or "Film night"

    def get_absolute_url(self) -> str:
        return f"/nights/{self.pk}/"

    @property
    def is_screened(self) -> bool:
        return self.film_id is not None

    @property
    def is_vote_closed(self) -> bool:
        return self.closes_at is not None and self.closes_at <= timezone.now()

    @property
    def is_vote_open(self) -> bool:
        return self.closes_at is not None and not self.is_vote_closed and not self.is_canceled

    def to_local_time(self, moment: datetime) -> datetime:
        return moment.astimezone(ZoneInfo(self.time_zone))


class Candidate(models.Model):
    """The final counts are null until `votes.freeze_totals` stores them."""

    night = models.ForeignKey(Night, models.CASCADE, related_name="candidates", db_index=False)
    film = models.ForeignKey(Film, models.PROTECT, related_name="night_candidates")
    position = models.PositiveSmallIntegerField()
    final_approval_count = models.PositiveSmallIntegerField(null=True, blank=True)
    final_veto_count = models.PositiveSmallIntegerField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["night", "film"], name="one_candidate_per_night_and_film")]

    def __str__(self) -> str:
        return f"{self.film} for {self.night}"


class Attendance(models.Model):
    class Reply(models.TextChoices):
        """The attendee's answer to a recorded screening."""

        PENDING = "pending"
        CONFIRMED = "confirmed"
        DECLINED = "declined"

    night = models.ForeignKey(Night, models.CASCADE, related_name="attendances", db_index=False)
    membership = models.ForeignKey(Membership, models.CASCADE, related_name="attendances")
    reply = models.CharField(max_length=9, choices=Reply, default=Reply.PENDING)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["night", "membership"], name="one_attendance_per_night_and_member")
        ]

    def __str__(self) -> str:
        return f"{self.membership.member} at {self.night}"


class Ballot(models.Model):
    attendance = models.OneToOneField(Attendance, models.CASCADE, related_name="ballot")
    approvals = models.ManyToManyField(Candidate, related_name="approving_ballots", blank=True)
    veto = models.ForeignKey(Candidate, models.SET_NULL, null=True, blank=True, related_name="vetoing_ballots")

    def __str__(self) -> str:
        return f"The ballot of {self.attendance}"
