"""Tables and charts of results, for any benchmark: on a page, as downloads and in reports."""
