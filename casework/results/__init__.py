"""Results of runs on cases: figures, exhibits, reports and replays."""
