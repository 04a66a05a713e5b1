from django import forms

from recsite.clubs.models import MAX_CLUB_NAME_LENGTH


class ClubForm(forms.Form):
    name = forms.CharField(max_length=MAX_CLUB_NAME_LENGTH, label="The club’s name")


class PairForm(forms.Form):
    last_known_club_id = forms.IntegerField(min_value=0)
