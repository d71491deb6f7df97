import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('civi', '0005_uploads'),
    ]

    operations = [
        migrations.CreateModel(
            name='SentForm',
            fields=[
                ('digest', models.CharField(help_text="Of the form's key, address and contents.", max_length=64, primary_key=True, serialize=False)),
                ('reply', models.TextField(blank=True, help_text='Encrypted. Empty while it is being made, and after a day.')),
                ('sent_at', models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
            ],
        ),
    ]
