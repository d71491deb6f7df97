import django.db.models.deletion
import django.utils.timezone
import evaluation.baseline.models
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('civi', '0001_initial'),
        ('evaluation', '0001_initial'),
        ('validation', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Baseline',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=120)),
                ('imported', models.BooleanField(default=False, help_text='Its answers were gathered elsewhere, so it has no links.')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('closed_at', models.DateTimeField(null=True)),
                ('created_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='civi.member')),
                ('release', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='baselines', to='validation.release')),
                ('subset', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='baselines', to='evaluation.subset')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('release', 'name', 'imported'), name='baseline_name_once_per_release')],
            },
        ),
        migrations.CreateModel(
            name='Briefing',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('version', models.PositiveIntegerField()),
                ('information', models.TextField()),
                ('consent', models.TextField()),
                ('search_allowed', models.BooleanField(default=True)),
                ('ai_allowed', models.BooleanField(default=False)),
                ('written_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('baseline', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='briefings', to='baseline.baseline')),
                ('written_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='civi.member')),
            ],
            options={
                'get_latest_by': 'version',
                'constraints': [models.UniqueConstraint(fields=('baseline', 'version'), name='briefing_version_once')],
            },
        ),
        migrations.CreateModel(
            name='Participant',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('pseudonym', models.CharField(max_length=120)),
                ('code', models.CharField(default=evaluation.baseline.models.new_code, help_text='Stands for them in exports and the audit log, because a pseudonym may be a real name.', max_length=12)),
                ('token_hash', models.CharField(blank=True, db_index=True, help_text='Empty while no link works.', max_length=64)),
                ('order', models.JSONField(default=list, help_text='Question ids, as this person meets them.')),
                ('consented_at', models.DateTimeField(null=True)),
                ('position', models.PositiveIntegerField(default=0, help_text='Where they resume: 0 is the practice question, and past the last question is the review.')),
                ('finished_at', models.DateTimeField(null=True)),
                ('stated_finished', models.BooleanField(help_text='What an imported file said, if anything.', null=True)),
                ('withdrawn_at', models.DateTimeField(null=True)),
                ('excluded_because', models.TextField(blank=True)),
                ('baseline', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='participants', to='baseline.baseline')),
                ('briefing', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='participants', to='baseline.briefing')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('baseline', 'pseudonym'), name='pseudonym_once_per_baseline'), models.UniqueConstraint(fields=('baseline', 'code'), name='participant_code_once_per_baseline'), models.CheckConstraint(condition=models.Q(models.Q(('briefing', None), ('consented_at', None)), models.Q(('briefing__isnull', False), ('consented_at__isnull', False)), _connector='OR'), name='consent_names_its_version')],
            },
        ),
        migrations.CreateModel(
            name='Response',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('letters', models.CharField(blank=True, help_text='Sorted. Empty while it is unanswered.', max_length=8)),
                ('page_used', models.TextField(blank=True)),
                ('marked', models.BooleanField(default=False, help_text='For later.')),
                ('seconds', models.FloatField(null=True)),
                ('stamp', models.BigIntegerField(default=0, help_text='Orders edits, so that one that arrives late undoes nothing.')),
                ('saved_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('handed_in', models.BooleanField(default=False)),
                ('participant', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='responses', to='baseline.participant')),
                ('question', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='human_responses', to='validation.question')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('participant', 'question'), name='response_once_per_participant'), models.CheckConstraint(condition=models.Q(('handed_in', True), ('letters', ''), _negated=True), name='handed_in_response_has_letters')],
            },
        ),
    ]
