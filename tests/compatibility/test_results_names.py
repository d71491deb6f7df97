"""Released code that builds and writes exhibits."""


def test_an_exhibit_is_built_and_written_through_the_released_modules():
    from evaluation.results.charts.rows import dots
    from evaluation.results.charts.writing import as_svg
    from evaluation.results.memo import remembered
    from evaluation.results.tables import as_csv

    from evaluation.results import lineup, metrics
    from evaluation.results.exhibit import Entry, Exhibit, of_rate

    rows = [[Entry("m"), of_rate(metrics.Rate(1, 4))]]
    assert b"m,0.25," in as_csv(Exhibit("Title", "Finding", ["Model", "Accuracy"], rows))
    assert "25.0%" in as_svg(dots(rows, {"Accuracy": 1}, "Axis"), "")
    assert [remembered("slot", 1, made, len) for made in (lambda: "a", lambda: "b")] == ["a", "a"]
    assert lineup.described_settings({"ask_sources": True}) == ["ask sources on"]
