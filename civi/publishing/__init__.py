"""Publishing a study: its credits, held-back splits, folders for the Hugging Face Hub, and a static site."""
