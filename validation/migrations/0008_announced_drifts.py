from django.db import migrations, models

HELP = "Whether it has been considered for an alert."


class Migration(migrations.Migration):
    dependencies = [("validation", "0007_prompt_form")]

    # What was stale before the upgrade is not new.
    operations = [
        migrations.AddField("drift", "announced", models.BooleanField(default=True, help_text=HELP)),
        migrations.AlterField("drift", "announced", models.BooleanField(default=False, help_text=HELP)),
    ]
