"""A stand-in for any JSON API on loopback: a search engine, or a team's own system."""

from tests.standins.services import StandIn


class JsonApi(StandIn):
    def route(self, request):
        return self.respond(request)
