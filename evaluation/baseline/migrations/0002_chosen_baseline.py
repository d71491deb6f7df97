from typing import Any

from django.db import migrations, models


def keep_the_reported(apps: Any, schema_editor: Any) -> None:
    """The latest baseline with results was reported, even an imported one. Where that would change, it is chosen."""
    people = apps.get_model("baseline", "Participant").objects.using(schema_editor.connection.alias)
    counted = people.filter(finished_at__isnull=False, withdrawn_at=None, excluded_because="")
    baselines = apps.get_model("baseline", "Baseline").objects.using(schema_editor.connection.alias)
    with_results = baselines.filter(pk__in=counted.values("baseline"))
    for baseline in with_results.filter(imported=True):
        others = with_results.filter(release=baseline.release_id).exclude(pk=baseline.pk)
        if others.exists() and not others.filter(pk__gt=baseline.pk).exists():
            baselines.filter(pk=baseline.pk).update(chosen=True)


class Migration(migrations.Migration):

    dependencies = [
        ('baseline', '0001_initial'),
        ('civi', '0006_sent_forms'),
        ('evaluation', '0006_hidden_runs_and_search_costs'),
        ('validation', '0004_rename_roster_counts'),
    ]

    operations = [
        migrations.CreateModel(
            name='Withdrawal',
            fields=[
                ('key', models.CharField(help_text='Their code, or a hash of their name in files.', max_length=64, primary_key=True, serialize=False)),
            ],
        ),
        migrations.AddField(
            model_name='baseline',
            name='chosen',
            field=models.BooleanField(default=False, help_text="As the one that the release's results report."),
        ),
        migrations.AddField(
            model_name='baseline',
            name='first_name',
            field=models.CharField(blank=True, help_text='If renamed. Files may still use it.', max_length=120),
        ),
        migrations.AddConstraint(
            model_name='baseline',
            constraint=models.UniqueConstraint(condition=models.Q(('chosen', True)), fields=('release',), name='one_chosen_baseline_per_release'),
        ),
        migrations.RunPython(keep_the_reported, migrations.RunPython.noop),
    ]
