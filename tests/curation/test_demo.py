from civi.files.importing import import_files
from civi.members import add_member
from civi.studies import create_study
from curation.candidates.hints import hints_for
from curation.stage import describe
from evaluation.demo import curation
from evaluation.demo.loading import CONTENT


def test_the_demo_leaves_a_page_to_judge_and_its_look_alikes_are_not_official(db):
    study = create_study(name="Demo", is_demo=True, pages_per_cell=3, pool_factor=1)
    curator = add_member(study=study, name="Demo curator", roles=["curator"])
    import_files(paths=[CONTENT / "pages.jsonl", CONTENT / "questions.jsonl"], study=study)
    study.refresh_from_db()
    curation.prepare(study)
    candidates = list(study.pages.filter(status="candidate"))
    for member in (curator, add_member(study=study, name="Lead", roles=["lead"])):
        assert describe(member)[1][0].url in [study.url("curation:page", page.pk) for page in candidates]
    hints = hints_for(study, candidates)
    unofficial = {page.institution.name for page in candidates if hints[page.pk][0].label != "Official domain"}
    assert unofficial == {"MoneyTalk Forum", "The Thrifty Hearth", "Health Card Help Ltd", "Pellowick Neighbours"}
    assert not study.jobs.exists()
