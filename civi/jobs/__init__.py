"""One mechanism for fetching, generating, answering and diagnosing. docs/architecture.md describes it."""
