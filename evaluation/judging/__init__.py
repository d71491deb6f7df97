"""What people make of a judge model: their blind audit of a sample of its grades, and its agreement with them."""
