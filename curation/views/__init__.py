"""The screens of the curation workbench."""
