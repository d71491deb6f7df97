"""Human baselines on cases. Nothing here holds a name, an address or a device."""

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy

from casework.models._baseline_wording import default_information
from casework.models.cases import Case
from casework.models.desk import Draft
from casework.models.releases import CaseRelease
from civi.models import Study
from civi.models.participants import AbstractBaseline, AbstractBriefing, AbstractParticipant


class CaseBaseline(AbstractBaseline):
    """People who work a seeded draw of a release's cases of one kind."""

    release = models.ForeignKey(CaseRelease, models.PROTECT, related_name="baselines", db_index=False)
    kind = models.CharField(max_length=10, choices=Case.Kind)
    seed = models.PositiveIntegerField(default=0)
    case_ids = models.JSONField(help_text="The cases, in the order in which they were drawn.")
    cases_each = models.PositiveIntegerField(help_text="How many of them one person is given.")

    class Meta:
        constraints = [models.UniqueConstraint(name="case_baseline_name_once", fields=["release", "name"])]

    def get_absolute_url(self) -> str:
        return self.url("participants")

    def url(self, route: str) -> str:
        return self.study.url(f"case-baseline:{route}", self.pk)

    @property
    def study(self) -> Study:
        return self.release.study

    def default_information(self) -> str:
        return default_information(self.kind, self.cases_each)


class CaseBriefing(AbstractBriefing):
    baseline = models.ForeignKey(CaseBaseline, models.PROTECT, related_name="briefings", db_index=False)
    search_allowed = models.BooleanField(default=False)
    ai_allowed = models.BooleanField(default=False)

    how_to_finish = gettext_lazy("To finish, hand in each case. If one defeats you, you can give up on it.")

    class Meta(AbstractBriefing.Meta):
        constraints = [models.UniqueConstraint(name="case_briefing_version_once", fields=["baseline", "version"])]


class CaseParticipant(AbstractParticipant):
    baseline = models.ForeignKey(CaseBaseline, models.PROTECT, related_name="participants", db_index=False)
    briefing = models.ForeignKey(CaseBriefing, models.PROTECT, null=True, related_name="participants")
    order = models.JSONField(default=list, help_text="The ids of their cases, as they are listed for them.")

    class Meta:
        constraints = [
            models.UniqueConstraint(name="case_pseudonym_once_per_baseline", fields=["baseline", "pseudonym"]),
            models.CheckConstraint(
                name="case_consent_names_its_version",
                condition=Q(briefing=None, consented_at=None) | Q(briefing__isnull=False, consented_at__isnull=False),
            ),
        ]

    def get_absolute_url(self) -> str:
        return self.baseline.study.url("case-baseline:participant", self.pk)

    def assign_work(self) -> None:
        from casework.baseline.assigning import next_cases

        self.order = next_cases(self.baseline, self.code)

    def delete_work(self) -> None:
        from casework.baseline.assigning import delete_work

        delete_work(self)


class ParticipantDraft(models.Model):
    """Joins a participant to their draft of the case at one position in their order."""

    participant = models.ForeignKey(CaseParticipant, models.PROTECT, related_name="work", db_index=False)
    position = models.PositiveIntegerField()
    draft = models.OneToOneField(Draft, models.PROTECT, related_name="of_participant")

    class Meta:
        constraints = [models.UniqueConstraint(name="draft_once_per_position", fields=["participant", "position"])]
