"""Charts are laid out once, as plain shapes, and then written as SVG, PDF or PNG."""
