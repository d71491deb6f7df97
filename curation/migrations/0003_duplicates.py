from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("curation", "0002_apostrophe")]
    operations = [
        migrations.RemoveConstraint("twin", "twin_once"),
        migrations.RenameModel("Twin", "Duplicate"),
        migrations.AlterField(
            "duplicate",
            "page",
            models.ForeignKey("curation.page", models.CASCADE, "duplicates", "twins", db_index=False),
        ),
        migrations.AddConstraint("duplicate", models.UniqueConstraint(fields=("page", "other"), name="duplicate_once")),
    ]
