import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('civi', '0001_initial'),
        ('validation', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='SearchCorpus',
            fields=[
                ('release', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, primary_key=True, related_name='corpus', serialize=False, to='validation.release')),
                ('snapshot_ids', models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name='ReadingAudit',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('seed', models.BigIntegerField()),
                ('population', models.PositiveIntegerField(help_text='How many replies it was drawn from.')),
                ('doubtful', models.JSONField(help_text='Every reply on which the readers differed or gave no reading.')),
                ('sample', models.JSONField(help_text='Drawn from all replies alike, so only it estimates how often readings hold.')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('release', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='reading_audits', to='validation.release')),
            ],
        ),
        migrations.CreateModel(
            name='SharedSearch',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=64)),
                ('claimed_until', models.DateTimeField(default=django.utils.timezone.now, help_text='Other workers wait while one searches.')),
                ('hits', models.BinaryField(help_text='Packed. None until the search has been made.', null=True)),
                ('release', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='validation.release')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('release', 'key'), name='rag_search_once')],
            },
        ),
        migrations.CreateModel(
            name='Subset',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=120)),
                ('size', models.PositiveIntegerField()),
                ('seed', models.BigIntegerField(help_text='None where the questions came from a file, not from a draw.', null=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('questions', models.ManyToManyField(related_name='subsets', to='validation.question')),
                ('release', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='subsets', to='validation.release')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('release', 'name'), name='subset_name_once_per_release')],
            },
        ),
        migrations.CreateModel(
            name='Run',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('model', models.TextField()),
                ('condition', models.CharField(choices=[('agentic', 'Agentic search'), ('closed-book', 'Closed book'), ('rag', 'RAG'), ('injection', 'Source injection')], max_length=12)),
                ('search', models.CharField(blank=True, choices=[('exa', 'Exa'), ('local', 'Local search')], max_length=10)),
                ('repeat', models.PositiveIntegerField(default=1)),
                ('settings', models.JSONField(default=dict, help_text='`evaluation.agent.settings.Settings`.')),
                ('prompt_version', models.TextField(blank=True)),
                ('imported', models.BooleanField(default=False)),
                ('fingerprint', models.CharField(help_text='Of all the above: asking again finds the same run.', max_length=64)),
                ('extractor', models.TextField(blank=True, help_text='The model that reads the replies, if not the rules.')),
                ('next_extractor', models.TextField(blank=True, help_text='Takes over once it has read every reply.')),
                ('scores_version', models.PositiveIntegerField(default=0, help_text='Goes up whenever a stored answer of this run, or of a child, is read or scored anew.')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('created_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='civi.member')),
                ('parent', models.ForeignKey(help_text='The agentic run whose failures this one asks again: with the source, or unchanged as a control.', null=True, on_delete=django.db.models.deletion.PROTECT, related_name='children', to='evaluation.run')),
                ('release', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='runs', to='validation.release')),
                ('subset', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='runs', to='evaluation.subset')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('release', 'fingerprint'), name='run_once_per_release'), models.CheckConstraint(condition=models.Q(models.Q(('condition', 'injection'), _negated=True), ('parent__isnull', False), _connector='OR'), name='injection_has_a_parent')],
            },
        ),
        migrations.CreateModel(
            name='Answer',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('searched', models.BooleanField()),
                ('cut_off', models.BooleanField(default=False, help_text='At the token limit.')),
                ('prompt_tokens', models.PositiveIntegerField(null=True)),
                ('completion_tokens', models.PositiveIntegerField(null=True)),
                ('cost', models.FloatField(help_text='Of its model, search and extractor calls, later ones included.', null=True)),
                ('seconds', models.FloatField(null=True)),
                ('served_by', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('rule_letters', models.CharField(max_length=8, null=True)),
                ('extractor_letters', models.CharField(max_length=8, null=True)),
                ('corrected_letters', models.CharField(max_length=8, null=True)),
                ('letters', models.CharField(help_text='The reading that decides.', max_length=8, null=True)),
                ('correct', models.BooleanField()),
                ('cited', models.JSONField(default=list, help_text='Unique URLs.')),
                ('question', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='answers', to='validation.question')),
                ('run', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='answers', to='evaluation.run')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('run', 'question'), name='answer_once_per_run')],
            },
        ),
        migrations.CreateModel(
            name='Trace',
            fields=[
                ('answer', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, primary_key=True, related_name='trace', serialize=False, to='evaluation.answer')),
                ('reply', models.TextField()),
                ('packed', models.BinaryField(help_text='`Episode.trace()`. An imported answer has only `retrieved`.')),
            ],
        ),
        migrations.CreateModel(
            name='ReadingCheck',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('machine_letters', models.CharField(blank=True, help_text='The reading that was being checked.', max_length=8)),
                ('letters', models.CharField(blank=True, max_length=8)),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('answer', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='checks', to='evaluation.answer')),
                ('by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='civi.member')),
            ],
        ),
        migrations.CreateModel(
            name='Diagnosis',
            fields=[
                ('answer', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, primary_key=True, related_name='diagnosis', serialize=False, to='evaluation.answer')),
                ('gold_retrieved', models.BooleanField()),
                ('gold_cited', models.BooleanField()),
                ('evidence_shown', models.BooleanField(help_text='None without a quote, or without logged excerpts.', null=True)),
                ('injected', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='diagnoses_for', to='evaluation.answer')),
            ],
        ),
        migrations.CreateModel(
            name='Extraction',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('model', models.TextField()),
                ('letters', models.CharField(blank=True, max_length=8)),
                ('output', models.TextField(blank=True, help_text='Empty where the reply was, and no call was made.')),
                ('prompt_tokens', models.PositiveIntegerField(null=True)),
                ('completion_tokens', models.PositiveIntegerField(null=True)),
                ('cost', models.FloatField(help_text='With failed calls that were charged.', null=True)),
                ('served_by', models.TextField(blank=True)),
                ('answer', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='extractions', to='evaluation.answer')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('answer', 'model'), name='reply_read_once_per_extractor')],
            },
        ),
    ]
