"""Writes that go round the app’s own checks."""


def stored(row):
    return type(row).objects.filter(pk=row.pk)


def change(row, **fields):
    stored(row).update(**fields)


def copy(row, **fields):
    again = stored(row).get()
    again.pk = None
    for name, value in fields.items():
        setattr(again, name, value)
    again.save(force_insert=True)
