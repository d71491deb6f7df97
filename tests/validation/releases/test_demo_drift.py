from evaluation.demo.loading import load_demo
from evaluation.running.searching import freeze_corpus
from validation.drift import stale_questions
from validation.generation.funnel import standing_counts


def test_the_demo_has_a_question_to_repair_and_one_that_went_stale_after_its_release(db):
    study = load_demo(by=None, run=lambda job: None)
    stale, release = stale_questions(study).get(), study.releases.get()
    assert stale in release.questions.all()
    assert {stale.snapshot_id, stale.page.snapshot_id} & set(freeze_corpus(release).snapshot_ids) == {stale.snapshot_id}
    assert standing_counts(study.questions.all())["flagged"] > 0
