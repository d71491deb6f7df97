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
            ],
        ),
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
        ),
        migrations.CreateModel(
            name='Institution',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.TextField()),
                ('key', models.TextField()),
                ('short_name', models.TextField(blank=True)),
                ('jurisdiction', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='institutions', to='curation.jurisdiction')),
            ],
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
        ),
        migrations.CreateModel(
            name='Cell',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('level', models.CharField(choices=[('federal', 'Federal'), ('state', 'State or province'), ('local', 'Local')], max_length=10)),
                ('division', models.CharField(choices=[('01', 'General public services'), ('02', 'Defence'), ('03', 'Public order and safety'), ('04', 'Economic affairs'), ('05', 'Environmental protection'), ('06', 'Housing and community amenities'), ('07', 'Health'), ('08', 'Recreation, culture and religion'), ('09', 'Education'), ('10', 'Social protection')], max_length=2)),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='cells', to='civi.study')),
                ('country', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='curation.jurisdiction')),
            ],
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
                ('added_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='civi.member')),
                ('cell', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='pages', to='curation.cell')),
                ('institution', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='pages', to='curation.institution')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='pages', to='civi.study')),
            ],
        ),
        migrations.CreateModel(
            name='SnapshotBody',
            fields=[
                ('snapshot', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, primary_key=True, related_name='body', serialize=False, to='curation.snapshot')),
                ('links', models.JSONField(default=list)),
                ('compressed', models.BinaryField()),
            ],
        ),
        migrations.AddField(
            model_name='snapshot',
            name='page',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='snapshots', to='curation.page'),
        ),
        migrations.AddField(
            model_name='snapshot',
            name='taken_by',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='civi.member'),
        ),
        migrations.AddField(
            model_name='page',
            name='snapshot',
            field=models.ForeignKey(help_text='The latest.', null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='curation.snapshot'),
        ),
        migrations.AddConstraint(
            model_name='jurisdiction',
            constraint=models.UniqueConstraint(condition=models.Q(('parent', None)), fields=('study', 'key'), name='country_once_per_study'),
        ),
        migrations.AddConstraint(
            model_name='jurisdiction',
            constraint=models.UniqueConstraint(fields=('parent', 'level', 'key'), name='jurisdiction_once_per_parent'),
        ),
        migrations.AddConstraint(
            model_name='jurisdiction',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('level', 'federal'), ('parent', None)), models.Q(('level__in', ['state', 'local']), ('parent__isnull', False)), _connector='OR'), name='only_countries_lack_a_parent'),
        ),
        migrations.AddConstraint(
            model_name='institution',
            constraint=models.UniqueConstraint(fields=('jurisdiction', 'key'), name='institution_once_per_jurisdiction'),
        ),
        migrations.AddConstraint(
            model_name='domainrule',
            constraint=models.UniqueConstraint(fields=('study', 'host', 'jurisdiction', 'origin'), name='domain_rule_once'),
        ),
        migrations.AddConstraint(
            model_name='domainrule',
            constraint=models.UniqueConstraint(condition=models.Q(('jurisdiction', None)), fields=('study', 'host', 'origin'), name='domain_disowned_once'),
        ),
        migrations.AddConstraint(
            model_name='cell',
            constraint=models.UniqueConstraint(fields=('country', 'level', 'division'), name='cell_once'),
        ),
        migrations.AddConstraint(
            model_name='snapshot',
            constraint=models.UniqueConstraint(fields=('page', 'version'), name='snapshot_version_once'),
        ),
        migrations.AddConstraint(
            model_name='page',
            constraint=models.UniqueConstraint(fields=('study', 'key'), name='page_once_per_study'),
        ),
    ]
