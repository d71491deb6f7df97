import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('civi', '0001_initial'),
        ('curation', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Roster',
            fields=[
                ('study', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, primary_key=True, related_name='+', serialize=False, to='civi.study')),
                ('validators', models.JSONField(default=list)),
                ('census', models.JSONField(default=list, help_text='Counts that change whenever dealing again would matter.')),
                ('questions', models.PositiveIntegerField(default=0, help_text='Those that need verdicts.')),
                ('decided', models.PositiveIntegerField(default=0, help_text='Those of them with both verdicts handed in.')),
                ('vacancies', models.PositiveIntegerField(default=0, help_text='Verdicts that there is nobody to give.')),
            ],
        ),
        migrations.CreateModel(
            name='Generation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('model', models.TextField()),
                ('prompt_version', models.TextField()),
                ('attempts', models.PositiveIntegerField()),
                ('unparsed', models.PositiveIntegerField(help_text='Attempts whose output was not a list of questions.')),
                ('cost', models.FloatField(null=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('replies', models.BinaryField(help_text='Packed.')),
                ('snapshot', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='generations', to='curation.snapshot')),
            ],
        ),
        migrations.CreateModel(
            name='Question',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('quotes_found', models.BooleanField(help_text='On its snapshot. None without a snapshot or a quote.', null=True)),
                ('code', models.TextField(help_text='Its id in files.')),
                ('revision', models.PositiveIntegerField(default=1)),
                ('revision_kind', models.CharField(blank=True, choices=[('repaired', 'Repaired'), ('sent_back', 'Sent back')], help_text='Blank if imported.', max_length=10)),
                ('revision_note', models.TextField(blank=True, help_text='Why it was sent back, or what the repair changed.')),
                ('origin', models.CharField(choices=[('generated', 'Generated'), ('imported', 'Imported'), ('written', 'Written')], max_length=10)),
                ('model', models.TextField(blank=True, help_text='The model that wrote it.')),
                ('validated_elsewhere', models.BooleanField(default=False)),
                ('dropped', models.CharField(blank=True, choices=[('structure', 'Failed the structural check'), ('quotes', 'Failed the quote check'), ('duplicate', 'Near-duplicate'), ('surplus', 'Over the limit for a page')], max_length=10)),
                ('dropped_detail', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('answer', models.TextField(help_text='The gold letters, sorted: CH.')),
                ('stem', models.TextField()),
                ('options', models.JSONField()),
                ('quotes', models.JSONField()),
                ('author', models.ForeignKey(help_text='Of this revision.', null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='civi.member')),
                ('cell', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='questions', to='curation.cell')),
                ('generation', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='questions', to='validation.generation')),
                ('institution', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='questions', to='curation.institution')),
                ('jurisdiction', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='questions', to='curation.jurisdiction')),
                ('page', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='questions', to='curation.page')),
                ('revises', models.OneToOneField(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='revised_by', to='validation.question')),
                ('snapshot', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='questions', to='curation.snapshot')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='questions', to='civi.study')),
            ],
            options={
                'indexes': [models.Index(condition=models.Q(('validated_elsewhere', True)), fields=['study'], name='validated_elsewhere')],
                'constraints': [models.UniqueConstraint(fields=('jurisdiction', 'code', 'revision'), name='question_id_once_per_jurisdiction'), models.CheckConstraint(condition=models.Q(models.Q(('revises', None), ('revision', 1)), models.Q(('revises__isnull', False), ('revision__gt', 1)), _connector='OR'), name='later_revisions_name_the_earlier'), models.CheckConstraint(condition=models.Q(('answer', ''), ('dropped', ''), _negated=True), name='kept_question_has_an_answer')],
            },
        ),
        migrations.CreateModel(
            name='Drift',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('lost_quotes', models.JSONField()),
                ('confirmed_at', models.DateTimeField(null=True)),
                ('confirmed_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='civi.member')),
                ('snapshot', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='curation.snapshot')),
                ('question', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='drifts', to='validation.question')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('question', 'snapshot'), name='drift_once_per_version'), models.CheckConstraint(condition=models.Q(('confirmed_by', None), ('confirmed_at__isnull', False), _connector='OR'), name='confirmation_has_a_time')],
            },
        ),
        migrations.CreateModel(
            name='RecheckSchedule',
            fields=[
                ('study', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, primary_key=True, related_name='+', serialize=False, to='civi.study')),
                ('every_days', models.PositiveIntegerField()),
                ('due_at', models.DateTimeField()),
            ],
            options={
                'constraints': [models.CheckConstraint(condition=models.Q(('every_days__gte', 1)), name='recheck_at_most_daily')],
            },
        ),
        migrations.CreateModel(
            name='Share',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('assigned', models.PositiveIntegerField(default=0)),
                ('judged', models.PositiveIntegerField(default=0)),
                ('handed_in', models.PositiveIntegerField(default=0)),
                ('cell', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='curation.cell')),
                ('validator', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='shares', to='civi.member')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('validator', 'cell'), name='share_once_per_cell'), models.CheckConstraint(condition=models.Q(('handed_in__lte', models.F('judged')), ('judged__lte', models.F('assigned'))), name='share_counts_ordered')],
            },
        ),
        migrations.CreateModel(
            name='Assignment',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('skipped', models.BooleanField(default=False)),
                ('version', models.PositiveIntegerField(default=0, help_text='Counts changes of verdict, so that a late one is told.')),
                ('page', models.ForeignKey(db_index=False, help_text='Orders the queue.', on_delete=django.db.models.deletion.PROTECT, related_name='+', to='curation.page')),
                ('question', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='assignments', to='validation.question')),
                ('share', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='assignments', to='validation.share')),
            ],
            options={
                'indexes': [models.Index(fields=['share', 'page', 'question'], name='queue_order')],
                'constraints': [models.UniqueConstraint(fields=('question', 'share'), name='question_once_per_share')],
            },
        ),
        migrations.CreateModel(
            name='Verdict',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('seat', models.PositiveSmallIntegerField()),
                ('source_derivability', models.BooleanField()),
                ('concrete_consequence', models.BooleanField()),
                ('jurisdictional_precision', models.BooleanField()),
                ('source_attribution', models.BooleanField()),
                ('note', models.TextField(blank=True)),
                ('seconds', models.FloatField(help_text='Time on screen. None for an imported verdict.', null=True)),
                ('given_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('handed_in_at', models.DateTimeField(null=True)),
                ('question', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='verdicts', to='validation.question')),
                ('validator', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='verdicts', to='civi.member')),
            ],
            options={
                'indexes': [models.Index(fields=['validator', 'id'], name='verdicts_in_order_given'), models.Index(condition=models.Q(('seconds', None)), fields=['validator'], name='verdicts_given_elsewhere')],
                'constraints': [models.UniqueConstraint(fields=('question', 'validator'), name='verdict_once_per_validator'), models.UniqueConstraint(fields=('question', 'seat'), name='verdict_once_per_seat'), models.CheckConstraint(condition=models.Q(('seat__in', [1, 2])), name='verdict_in_seat_1_or_2')],
            },
        ),
        migrations.CreateModel(
            name='Prompt',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('version', models.PositiveIntegerField()),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('text', models.TextField()),
                ('author', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='civi.member')),
                ('study', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='prompts', to='civi.study')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('study', 'version'), name='prompt_version_once')],
            },
        ),
        migrations.CreateModel(
            name='Release',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=120)),
                ('content_hash', models.CharField(max_length=64)),
                ('size', models.PositiveIntegerField()),
                ('frozen_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('frozen_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='civi.member')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='releases', to='civi.study')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('study', 'name'), name='release_name_once_per_study')],
            },
        ),
        migrations.CreateModel(
            name='ReleasedQuestion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('jurisdiction_name', models.TextField(help_text='As models and participants are told it, whatever is renamed later.')),
                ('question', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='validation.question')),
                ('release', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='items', to='validation.release')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('release', 'question'), name='question_once_per_release')],
            },
        ),
        migrations.AddField(
            model_name='release',
            name='questions',
            field=models.ManyToManyField(related_name='releases', through='validation.ReleasedQuestion', to='validation.question'),
        ),
    ]
