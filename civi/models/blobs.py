"""Files kept in the database, so that backups hold them and every worker can read them. See `civi.blobs`."""

from django.db import models

from civi.frozen import Frozen


class Blob(models.Model):
    """The content of a file, named by its hash. Refer to it with `ForeignKey(Blob, PROTECT)`, which keeps it."""

    sha256 = models.CharField(max_length=64, primary_key=True)
    size = models.PositiveBigIntegerField(help_text="In bytes.")
    chunk_count = models.PositiveIntegerField()

    frozen = Frozen(deletable=True)

    def __str__(self) -> str:
        return self.sha256


class BlobChunk(models.Model):
    """A part of a blob, small enough to hold in memory. It can be deleted only after its blob."""

    blob = models.ForeignKey(Blob, models.DO_NOTHING, related_name="chunks")
    number = models.PositiveIntegerField()
    content = models.BinaryField()

    frozen = Frozen(deletable=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="chunk_once_per_blob", fields=["blob", "number"])]
