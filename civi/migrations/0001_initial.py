import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='Person',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('password', models.CharField(max_length=128, verbose_name='password')),
                ('last_login', models.DateTimeField(blank=True, null=True, verbose_name='last login')),
                ('username', models.CharField(max_length=80, unique=True)),
                ('name', models.CharField(max_length=120)),
                ('is_owner', models.BooleanField(default=False, help_text='Set the site up, and leads studies made by command.')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Pace',
            fields=[
                ('service', models.CharField(max_length=30, primary_key=True, serialize=False)),
                ('next_turn', models.FloatField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name='Study',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=120)),
                ('slug', models.SlugField(allow_unicode=True, max_length=140, unique=True)),
                ('is_demo', models.BooleanField(default=False)),
                ('divisions', models.JSONField(default=list, help_text='COFOG codes.')),
                ('countries', models.JSONField(default=list)),
                ('pages_per_cell', models.PositiveIntegerField(default=16)),
                ('pool_factor', models.PositiveIntegerField(default=4)),
                ('min_questions', models.PositiveIntegerField(default=3)),
                ('max_questions', models.PositiveIntegerField(default=10)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                'constraints': [models.CheckConstraint(condition=models.Q(('pages_per_cell__gte', 1), ('pool_factor__gte', 1)), name='study_targets_positive'), models.CheckConstraint(condition=models.Q(('max_questions__gte', models.F('min_questions')), ('min_questions__gte', 1)), name='study_question_range_ordered')],
            },
        ),
        migrations.CreateModel(
            name='Member',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=120)),
                ('is_lead', models.BooleanField(default=False)),
                ('is_curator', models.BooleanField(default=False)),
                ('is_validator', models.BooleanField(default=False)),
                ('is_researcher', models.BooleanField(default=False)),
                ('joined_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('person', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='memberships', to=settings.AUTH_USER_MODEL)),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='members', to='civi.study')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('study', 'person'), name='member_once_per_study')],
            },
        ),
        migrations.CreateModel(
            name='Link',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('purpose', models.CharField(choices=[('setup', 'Setup'), ('invitation', 'Invitation'), ('reset', 'Reset')], max_length=12)),
                ('token_hash', models.CharField(max_length=64, unique=True)),
                ('roles', models.JSONField(default=list)),
                ('note', models.CharField(blank=True, max_length=120)),
                ('expires_at', models.DateTimeField()),
                ('used_at', models.DateTimeField(null=True)),
                ('person', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('created_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='civi.member')),
                ('study', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='invitations', to='civi.study')),
            ],
            options={
                'constraints': [models.CheckConstraint(condition=models.Q(('purpose', 'setup'), models.Q(('purpose', 'invitation'), ('study__isnull', False)), models.Q(('person__isnull', False), ('purpose', 'reset')), _connector='OR'), name='link_names_its_object')],
            },
        ),
        migrations.CreateModel(
            name='Job',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(max_length=30)),
                ('label', models.TextField()),
                ('options', models.JSONField(default=dict, help_text='With the kind, what makes two requests the same job.')),
                ('state', models.CharField(choices=[('running', 'Running'), ('paused', 'Paused'), ('cancelled', 'Cancelled'), ('finished', 'Finished')], default='running', max_length=10)),
                ('message', models.TextField(blank=True, help_text='Why it is paused, and what to do.')),
                ('concurrency', models.PositiveIntegerField(default=8, help_text='Tasks in flight on each worker.')),
                ('max_cost', models.FloatField(null=True)),
                ('spent', models.FloatField(default=0)),
                ('unpriced_calls', models.PositiveIntegerField(default=0, help_text='Calls whose cost the provider did not give.')),
                ('held_until', models.DateTimeField(help_text='Workers keep off while a terminal runs the job.', null=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('finished_at', models.DateTimeField(null=True)),
                ('created_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='civi.member')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='jobs', to='civi.study')),
            ],
            options={
                'indexes': [models.Index(fields=['state'], name='job_by_state')],
            },
        ),
        migrations.CreateModel(
            name='AuditEvent',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('action', models.CharField(max_length=40)),
                ('summary', models.TextField()),
                ('data', models.JSONField(default=dict)),
                ('private', models.BooleanField(default=False, help_text='Only the actor may read it: it would break blinding.')),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('actor', models.ForeignKey(help_text='None: the command line.', null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='civi.member')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='events', to='civi.study')),
            ],
        ),
        migrations.CreateModel(
            name='Task',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(max_length=30)),
                ('part', models.BigIntegerField(default=0)),
                ('item', models.BigIntegerField()),
                ('state', models.CharField(choices=[('pending', 'Pending'), ('done', 'Done'), ('failed', 'Failed')], default='pending', max_length=10)),
                ('attempts', models.PositiveIntegerField(default=0)),
                ('available_at', models.DateTimeField(default=django.utils.timezone.now, help_text='The end of its lease or of its back-off.')),
                ('lease', models.CharField(blank=True, max_length=32)),
                ('progress', models.BinaryField(help_text='Calls already paid for, packed, so they are not made again.', null=True)),
                ('error', models.TextField(blank=True)),
                ('job', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='tasks', to='civi.job')),
            ],
            options={
                'indexes': [models.Index(fields=['job', 'state', 'available_at', 'id'], name='task_queue')],
                'constraints': [models.UniqueConstraint(condition=models.Q(('state', 'done'), _negated=True), fields=('kind', 'part', 'item'), name='task_open_once')],
            },
        ),
    ]
