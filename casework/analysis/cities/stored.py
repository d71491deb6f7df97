"""Storing a study's city bundles, and reading them back."""

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.text import slugify

from casework.analysis.cities.bundle import FILES, Bundle
from casework.models import Case, CityBundle, CityFile
from civi.audit import record
from civi.blobs import read_blob, store_blobs
from civi.models import Member, Study
from civi.studies import turn_on_benchmarks


def city_code(name: str) -> str:
    return slugify(name, allow_unicode=True)[:80]


@transaction.atomic
def store_bundle(*, study: Study, bundle: Bundle, by: Member | None) -> CityBundle:
    """A bundle that differs from its city's latest revision becomes the next."""
    Study.lock(study.pk)
    turn_on_benchmarks(study, {Case.Kind.ANALYSIS})
    name = bundle.manifest["city"]
    before = latest_bundles(study).filter(code=city_code(name)).first()
    if before and before.digest == bundle.digest:
        return before
    stored = study.city_bundles.create(
        name=name,
        code=city_code(name),
        revision=before.revision + 1 if before else 1,
        digest=bundle.digest,
        manifest=bundle.manifest,
        file_count=len(FILES),
        created_by=by,
    )
    blobs = store_blobs(bundle.files[path] for path in FILES)
    CityFile.objects.bulk_create(
        CityFile(bundle=stored, path=path, blob_id=blob) for path, blob in zip(FILES, blobs, strict=True)
    )
    record(study, by, "city.built", f"{name}, revision {stored.revision}: {bundle.manifest['rows']['kept']:,} requests")
    return stored


def latest_bundles(study: Study) -> QuerySet[CityBundle]:
    """Each city's latest revision, by code."""
    later = CityBundle.objects.filter(study=study, code=OuterRef("code"), revision__gt=OuterRef("revision"))
    return study.city_bundles.exclude(Exists(later)).order_by("code")


def load_bundle(stored: CityBundle) -> Bundle:
    return Bundle({path: read_blob(blob) for path, blob in stored.files.values_list("path", "blob")})
