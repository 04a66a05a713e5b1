from django.apps import AppConfig
from django.db.models.signals import post_delete, pre_delete


class ClubsConfig(AppConfig):
    name = "recsite.clubs"

    def ready(self) -> None:
        from recsite.accounts.invitations import InvitationSource, register_invitation_source
        from recsite.clubs.models import Membership
        from recsite.clubs.receivers import lock_club_of_membership, restore_club_invariants
        from recsite.clubs.signups import consume_link, is_link_usable

        register_invitation_source(InvitationSource(is_link_usable, consume_link))
        pre_delete.connect(lock_club_of_membership, sender=Membership)
        post_delete.connect(restore_club_invariants, sender=Membership)
