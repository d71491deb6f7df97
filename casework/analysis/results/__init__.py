"""What the results of data analysis have beyond those of every kind of case."""
