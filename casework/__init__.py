"""Cases: files and a brief, an agent with tools, a frozen submission and private checks."""
