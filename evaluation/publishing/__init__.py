"""What releases of questions put in a Hub folder and on a static site."""
