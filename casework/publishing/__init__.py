"""What releases of cases put in a Hub folder and on a static site."""
