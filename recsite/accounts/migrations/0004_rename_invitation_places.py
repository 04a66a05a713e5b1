from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("accounts", "0003_first_admin_claim")]

    operations = [migrations.RenameField("invitation", "places", "remaining_uses")]
