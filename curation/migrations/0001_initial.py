import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('civi', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Jurisdiction',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('level', models.CharField(choices=[('federal', 'Federal'), ('state', 'State or province'), ('local', 'Local')], max_length=10)),
                ('name', models.TextField()),
                ('key', models.TextField(help_text='What all spellings of the name share.')),
                ('title', models.TextField(blank=True, help_text="A city's formal name, such as City of Toronto.")),
                ('parent', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='children', to='curation.jurisdiction')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='jurisdictions', to='civi.study')),
            ],
            options={
                'constraints': [models.UniqueConstraint(condition=models.Q(('parent', None)), fields=('study', 'key'), name='country_once_per_study'), models.UniqueConstraint(fields=('parent', 'level', 'key'), name='jurisdiction_once_per_parent'), models.CheckConstraint(condition=models.Q(models.Q(('level', 'federal'), ('parent', None)), models.Q(('level__in', ['state', 'local']), ('parent__isnull', False)), _connector='OR'), name='only_countries_lack_a_parent')],
            },
        ),
        migrations.CreateModel(
            name='Institution',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.TextField()),
                ('key', models.TextField()),
                ('short_name', models.TextField(blank=True)),
                ('domains', models.JSONField(default=list, help_text="Its jurisdiction's, for as long as it answers for a cell.")),
                ('jurisdiction', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='institutions', to='curation.jurisdiction')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('jurisdiction', 'key'), name='institution_once_per_jurisdiction')],
            },
        ),
        migrations.CreateModel(
            name='DomainRule',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('host', models.TextField()),
                ('origin', models.CharField(choices=[('manual', 'Manual'), ('curated', 'Curated'), ('imported', 'Imported')], max_length=10)),
                ('exact', models.BooleanField(default=False)),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='domain_rules', to='civi.study')),
                ('jurisdiction', models.ForeignKey(help_text='None: not government.', null=True, on_delete=django.db.models.deletion.PROTECT, to='curation.jurisdiction')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('study', 'host', 'jurisdiction', 'origin'), name='domain_rule_once'), models.UniqueConstraint(condition=models.Q(('jurisdiction', None)), fields=('study', 'host', 'origin'), name='domain_disowned_once')],
            },
        ),
        migrations.CreateModel(
            name='Cell',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('level', models.CharField(choices=[('federal', 'Federal'), ('state', 'State or province'), ('local', 'Local')], max_length=10)),
                ('division', models.CharField(choices=[('01', 'General public services'), ('02', 'Defence'), ('03', 'Public order and safety'), ('04', 'Economic affairs'), ('05', 'Environmental protection'), ('06', 'Housing and community amenities'), ('07', 'Health'), ('08', 'Recreation, culture and religion'), ('09', 'Education'), ('10', 'Social protection')], max_length=2)),
                ('shortfall', models.TextField(blank=True, help_text='Why it misses a target.')),
                ('revision', models.PositiveIntegerField(default=0, help_text="Counts curators' changes.")),
                ('curators', models.ManyToManyField(related_name='assigned_cells', to='civi.member')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='cells', to='civi.study')),
                ('bodies', models.ManyToManyField(help_text='Those recorded as responsible.', related_name='cells', to='curation.institution')),
                ('country', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='curation.jurisdiction')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('country', 'level', 'division'), name='cell_once')],
            },
        ),
        migrations.CreateModel(
            name='SignOff',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('fingerprint', models.CharField(max_length=64)),
                ('signed_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('cell', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='sign_offs', to='curation.cell')),
                ('curator', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='civi.member')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('cell', 'curator'), name='sign_off_once_per_curator')],
            },
        ),
        migrations.CreateModel(
            name='Page',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('url', models.TextField()),
                ('key', models.CharField(help_text='`address_key(url)`.', max_length=64)),
                ('title', models.TextField(blank=True)),
                ('status', models.CharField(choices=[('candidate', 'Candidate'), ('selected', 'Selected'), ('rejected', 'Rejected')], default='candidate', max_length=10)),
                ('checked_at', models.DateTimeField(help_text='When its text was last got, or failed to be.', null=True)),
                ('problem', models.CharField(blank=True, help_text='Why that failed, as a short code.', max_length=30)),
                ('problem_detail', models.TextField(blank=True)),
                ('added_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('final_key', models.CharField(blank=True, help_text='The key of where it redirects, if it does.', max_length=64)),
                ('revision', models.PositiveIntegerField(default=0, help_text='Counts changes of the decision.')),
                ('restrictions', models.JSONField(default=dict, help_text='On AI use, as last seen: they change without the text.')),
                ('added_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='civi.member')),
                ('cell', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='pages', to='curation.cell')),
                ('decided_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='civi.member')),
                ('institution', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='pages', to='curation.institution')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='pages', to='civi.study')),
            ],
            options={
                'indexes': [models.Index(fields=['study', 'status'], name='page_by_status'), models.Index(fields=['study', 'final_key'], name='page_by_redirect')],
                'constraints': [models.UniqueConstraint(fields=('study', 'key'), name='page_once_per_study')],
            },
        ),
        migrations.CreateModel(
            name='Snapshot',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('version', models.PositiveIntegerField()),
                ('method', models.CharField(choices=[('fetch', 'Fetched'), ('file', 'Saved file'), ('text', 'Pasted or imported text'), ('browser', 'Sent from a browser'), ('exa', "Exa's copy")], max_length=10)),
                ('final_url', models.TextField(help_text='Where redirects led.')),
                ('sha256', models.CharField(help_text='Of the text.', max_length=64)),
                ('words', models.PositiveIntegerField()),
                ('taken_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('title', models.TextField(blank=True)),
                ('signals', models.JSONField(default=dict, help_text="Evidence for curators' hints.")),
                ('structure', models.JSONField(default=list)),
                ('text', models.TextField()),
                ('page', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='snapshots', to='curation.page')),
                ('taken_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='civi.member')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('page', 'version'), name='snapshot_version_once')],
            },
        ),
        migrations.CreateModel(
            name='SnapshotBody',
            fields=[
                ('snapshot', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, primary_key=True, related_name='body', serialize=False, to='curation.snapshot')),
                ('links', models.JSONField(default=list)),
                ('compressed', models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name='Opinion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('choice', models.CharField(choices=[('candidate', 'Candidate'), ('selected', 'Selected'), ('rejected', 'Rejected')], max_length=10)),
                ('authoritative', models.BooleanField(null=True)),
                ('substantive', models.BooleanField(null=True)),
                ('relevant', models.BooleanField(null=True)),
                ('unrestricted', models.BooleanField(null=True)),
                ('reason', models.CharField(blank=True, choices=[('weaker', 'Others are stronger'), ('duplicate', 'Duplicate'), ('off-topic', 'Outside this cell'), ('unavailable', 'Gone or unreadable')], help_text='For rejecting, beyond criteria.', max_length=12)),
                ('note', models.TextField(blank=True)),
                ('given_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('curator', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='civi.member')),
                ('page', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='opinions', to='curation.page')),
                ('snapshot', models.ForeignKey(help_text='The one on screen.', null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='curation.snapshot')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('page', 'curator'), name='opinion_once_per_curator'), models.CheckConstraint(condition=models.Q(models.Q(('choice', 'selected'), _negated=True), models.Q(('authoritative', True), ('authoritative__isnull', False), ('relevant', True), ('relevant__isnull', False), ('substantive', True), ('substantive__isnull', False), ('unrestricted', True), ('unrestricted__isnull', False)), _connector='OR'), name='selecting_needs_every_criterion')],
            },
        ),
        migrations.CreateModel(
            name='TextBand',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('value', models.BigIntegerField()),
                ('page', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='curation.page')),
                ('study', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='civi.study')),
            ],
            options={
                'indexes': [models.Index(fields=['study', 'value'], name='band_lookup')],
            },
        ),
        migrations.CreateModel(
            name='Twin',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('similarity', models.FloatField(help_text='Of their texts. None: a redirect makes them one page.', null=True)),
                ('other', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='curation.page')),
                ('page', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='twins', to='curation.page')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='civi.study')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('page', 'other'), name='twin_once')],
            },
        ),
        migrations.AddField(
            model_name='page',
            name='snapshot',
            field=models.ForeignKey(help_text='The latest.', null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='curation.snapshot'),
        ),
        migrations.AddIndex(
            model_name='page',
            index=models.Index(fields=['cell', 'status', 'snapshot', 'institution', 'problem'], name='page_tally'),
        ),
    ]
